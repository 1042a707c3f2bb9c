// Lists of tensors, written in plain tensors so that no later layer knows of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/builder.h"

namespace hardtack {

/// What the elements of a sequence are known to share: their rank, and some or all of their sizes.
/// It is absent if not even the rank is.
using SharedShape = std::optional<std::vector<std::optional<Dim>>>;

/// Either a list of values, which costs nothing, or packed in two tensors.
struct Sequence {
  DType dtype = DType::f32;
  Values list;

  /// All elements, end to end in one vector.
  Value elements;
  /// i64 [length, width]: a row for each element, with the sizes that `shape` leaves open. So it
  /// has no columns if all elements are alike. If `shape` is absent, a row is the rank and then
  /// max_rank sizes, of which those beyond the rank are 1.
  Value table;
  SharedShape shape;

  bool is_list() const { return !table; }
  bool is_empty_list() const { return is_list() && list.empty(); }
  Dim length() const { return is_list() ? Dim(std::ssize(list)) : table.dim(0); }
};

/// An element is needed that is sure not to exist, so there is no type to go on with. In a body
/// that may never run, this only means that it must not.
struct NoSuchElement : UserError {
  using UserError::UserError;
};

/// Of one or more values of one type.
Sequence sequence_of(Values list);
/// The slices along the first axis.
Sequence sequence_of_rows(Builder& b, Value stack);

/// Of anything but an empty list.
SharedShape shared_shape(const Sequence& sequence);
SharedShape common_shape(const SharedShape& a, const SharedShape& b);

/// `shape` says no more than shared_shape(sequence).
Sequence pack(Builder& b, Sequence sequence, const SharedShape& shape);

/// From a table of ranks and sizes that cannot be trusted, and whose sizes beyond the rank mean
/// nothing. The run ends unless it fits the elements and `shape`.
Sequence checked_sequence(Builder& b, Value elements, Value table, const SharedShape& shape,
                          const std::string& name);

/// The i64 size along an axis of each element of a packed sequence whose rank is known.
Value sizes_along(Builder& b, const Sequence& sequence, int axis);
/// Throws UserError unless it is known.
int shared_rank(const Sequence& sequence);

// A position is an integer of one element. A negative one counts from the end, and one that is out
// of range ends the run.
Value element_at(Builder& b, const Sequence& sequence, Value position);
Sequence insert_element(Builder& b, const Sequence& sequence, Value position, Value x);
Sequence erase_element(Builder& b, const Sequence& sequence, Value position);

Sequence join_sequences(Builder& b, const Sequence& first, const Sequence& second);

}  // namespace hardtack
