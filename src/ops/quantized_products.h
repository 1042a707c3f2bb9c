// Sums of products of quantised operands. The result has exact i32 sums, no zero point, and the
// product of the operands' scales, which may be empty.
#pragma once

#include "ops/quantization.h"
#include "ops/windows.h"

namespace hardtack {

inline bool is_byte(DType dtype) { return dtype == DType::u8 || dtype == DType::i8; }

/// As matrix_product(). The scale and the zero point may differ for each row of `left`, and for
/// each column of `right`. Narrow floats give f32 sums.
Quantized quantized_product(Builder& b, Quantized left, Quantized right);

/// As convolve(). The scale and the zero point of `x` are scalars, and those of the weights are
/// scalars or have an element for each filter.
Quantized quantized_convolve(Builder& b, const Quantized& x, const Quantized& weights,
                             const Sliding& sliding, std::int64_t groups);

/// The same as op::Conv, on channels-last bytes. The scale broadcasts to the sums.
Quantized quantized_conv(Builder& b, const Quantized& x, const Quantized& weights,
                         const op::Conv& conv, const Shape& space);

}  // namespace hardtack
