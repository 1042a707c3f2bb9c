// The layout of runtime/kernels/weight_words.h, written in primitives. So packed weights are a
// value like any other, which a product and a gather can share.
#pragma once

#include <optional>

#include "backend/cpu/routines/matmul_widening.h"
#include "ops/builder.h"

namespace hardtack::cpu {

struct WordMatrix {
  WordLayout layout;
  /// The words, then any scales and any zero points. All are vectors.
  Values parts;
};

/// The words of a matrix [depth, columns]. Integers come as bytes, in two's complement.
Value pack_words(Builder& b, Value matrix, const WordLayout& layout);

/// The columns that i64 indices name, as [indices..., depth], in the type that they are stored in:
/// integers are i8. Indices are clamped.
Value gather_stored_columns(Builder& b, Value words, const WordLayout& layout, Value indices);

/// The same, widened to f32.
Value gather_columns(Builder& b, const WordMatrix& matrix, Value indices);

/// a [batch..., rows, depth] times the matrix, as a composite whose operands are `a` and the parts.
Value widening_matmul(Builder& b, Value a, const WordMatrix& matrix);

/// Nothing, unless the node is such a composite.
std::optional<WordLayout> layout_of_widening_matmul(const Node& node);

}  // namespace hardtack::cpu
