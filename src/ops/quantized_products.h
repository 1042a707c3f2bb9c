// Sums of products of quantised operands. The result has exact i32 sums, no zero point, and the
// product of the operands' scales, which may be empty.
#pragma once

#include "ops/quantization.h"
#include "ops/windows.h"

namespace hardtack {

/// As matrix_product(). The scale and the zero point may differ for each row of `left`, and for
/// each column of `right`. Narrow floats give f32 sums.
Quantized quantized_product(Builder& b, Quantized left, Quantized right);

/// As convolve(). The scale and the zero point of `x` are scalars, and those of the weights are
/// scalars or have an element for each filter.
Quantized quantized_convolve(Builder& b, const Quantized& x, Quantized weights,
                             const Sliding& sliding, std::int64_t groups);

}  // namespace hardtack
