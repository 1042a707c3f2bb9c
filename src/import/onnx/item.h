#pragma once

#include <utility>
#include <vector>

#include "ops/sequences.h"

namespace hardtack::onnx {

/// What a name in a graph stands for: a tensor, a sequence, or an optional one of either.
struct Item {
  /// An input that is left out.
  Item() = default;
  // Implicit, as most items are tensors.
  Item(Value tensor) {
    if (tensor) contents = {.dtype = tensor.dtype(), .list = {tensor}};
  }
  Item(Sequence sequence) : contents(std::move(sequence)), is_sequence(true) {}

  /// A tensor is a sequence of one element, and an optional that is absent has none.
  Sequence contents;
  bool is_sequence = false;
  /// A bool scalar, if this is an optional.
  Value is_present;

  bool is_tensor() const { return !is_sequence && !is_present; }
  explicit operator bool() const { return !is_tensor() || !contents.list.empty(); }
};

using Items = std::vector<Item>;

inline Items as_items(const Values& tensors) { return {tensors.begin(), tensors.end()}; }

/// What an optional holds: the run ends if it is absent. Anything else is given back as it is.
Item unwrap(Builder& b, const Item& item);

/// These unwrap an optional, and throw UserError for the other kind. What is left out stays so.
Value as_tensor(Builder& b, const Item& item);
Values as_tensors(Builder& b, const Items& items);
Sequence as_sequence(Builder& b, const Item& item);

}  // namespace hardtack::onnx
