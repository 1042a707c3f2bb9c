// Reading and writing by index. Indices have any integer type, a negative one counts from the end
// of its axis, and one that is out of range ends the run.
#pragma once

#include <optional>

#include "ops/builder.h"

namespace hardtack {

/// The i64 positions in an axis of that size that the indices stand for.
Value checked_positions(Builder& b, Value indices, const Dim& size);

/// As numpy.take().
Value gather(Builder& b, Value x, Value indices, int axis);

/// As numpy.take_along_axis(), except that the other axes of `indices` may be shorter than those
/// of `x`.
Value gather_elements(Builder& b, Value x, Value indices, int axis);

/// The last axis of `indices` holds coordinates in the axes of `x` that follow the first
/// `batch_rank`, which both share.
Value gather_nd(Builder& b, Value x, Value indices, int batch_rank);

/// Copies of `x` with `updates` at the places that the two functions above read.
Value scatter_elements(Builder& b, Value x, Value indices, Value updates, int axis,
                       std::optional<ScalarOp> combine);
Value scatter_nd(Builder& b, Value x, Value indices, Value updates,
                 std::optional<ScalarOp> combine);

/// The i64 length of each sequence of x [time, batch, ...], checked against its first two axes.
Value checked_lengths(Builder& b, Value x, Value lengths);

/// Reverses the first lengths[i] steps of sequence i of x [time, batch, ...].
Value reverse_sequences(Builder& b, Value x, Value lengths);

/// Inserts an axis of size `depth` that is true at each index. One out of range is true nowhere.
Value one_hot(Builder& b, Value indices, const Dim& depth, int axis);

/// The i64 matrix of column - row: which diagonal each element is on.
Value diagonal_numbers(Builder& b, const Dim& rows, const Dim& columns);

}  // namespace hardtack
