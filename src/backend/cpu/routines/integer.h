// The routines for 8-bit operands, of which the weights are constant. They sum in i32.
#pragma once

#include <cstdint>
#include <optional>

#include "backend/cpu/routines/routine.h"

namespace hardtack::cpu {

/// As choose_conv(), for an input and weights of these types.
std::optional<Routine> choose_integer_conv(const ConvProblem& conv, DType input, DType weights,
                                           const Target& target);

/// The sizes and types of a problem of runtime/kernels/integer_product.h.
struct IntegerProduct {
  Dim rows;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
  MatrixStrides strides;
  DType a = DType::u8;
  DType b = DType::i8;
  /// If not 0, each so many columns have rows of their own.
  std::int64_t group_columns = 0;
};

/// Its packing takes a dense [depth, columns].
Routine integer_product(const IntegerProduct& product, const Target& target);

/// The same for the patches of a 3x3 convolution, if the target has the means and would gain.
std::optional<Routine> integer_winograd(const IntegerProduct& product, const Dim& patches,
                                        const Target& target);

}  // namespace hardtack::cpu
