// The routines for 8-bit operands, of which the weights are constant. They sum in i32.
#pragma once

#include <cstdint>
#include <optional>

#include "backend/cpu/routines/routine.h"

namespace hardtack::cpu {

struct ByteTypes {
  DType a = DType::u8;
  DType b = DType::i8;
  bool b_is_small = false;         ///< Whether it is signed, and from -64 to 64.
  bool a_is_mostly_small = false;  ///< A guess, on which only speed depends.
};

ByteTypes byte_types(DType a, const Tensor& weights);

/// As choose_matmul().
Routine choose_integer_matmul(const MatMulProblem& problem, ByteTypes types, const Target& target);

/// As choose_conv().
std::optional<Routine> choose_integer_conv(const ConvProblem& conv, ByteTypes types,
                                           const Target& target);

/// The sizes and types of a problem of runtime/kernels/integer_product.h.
struct IntegerProduct {
  Dim rows;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
  MatrixStrides strides;
  ByteTypes types;
  /// If not 0, each so many columns have rows of their own.
  std::int64_t group_columns = 0;
};

/// Its packing takes a dense [depth, columns].
Routine integer_product(const IntegerProduct& product, const Target& target);

/// The same for the patches of a 3x3 convolution, if the target has the means and would gain.
std::optional<Routine> integer_winograd(const IntegerProduct& product, const Dim& patches,
                                        const Target& target);

}  // namespace hardtack::cpu
