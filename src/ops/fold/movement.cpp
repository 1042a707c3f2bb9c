#include <algorithm>
#include <cstdlib>

#include "ops/fold/fold.h"
#include "ops/permutation.h"

namespace hardtack {
namespace {

/// The guards that the node being folded relies on also cover these.
Value reshaped(Builder& b, Value x, const Shape& shape) {
  return b.add_value(op::Reshape{}, {x}, {x.dtype(), shape});
}

Value stretched(Builder& b, Value x, const Shape& shape) {
  return b.add_value(op::Broadcast{}, {x}, {x.dtype(), shape});
}

/// The operand of a view that the new nodes take the place of.
Value look_through(Builder& b, Value view) {
  b.absorb(*view.node);
  return view.operand(0);
}

Value fold_reshape(Builder& b, Value x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (x.as<op::Reshape>()) return reshaped(b, look_through(b, x), shape);
  if (const auto* constant = x.as<op::Constant>(); constant && is_static(shape)) {
    return b.constant(constant->value.reshaped(to_extents(shape)));
  }
  if (!x.as<op::Broadcast>()) return {};

  const Shape& source = x.operand(0).shape();
  Shape reshaped_source(shape.size(), 1);
  if (!non_unit_axes(source).empty()) {
    if (!differ_only_in_unit_axes(x.shape(), shape)) return {};
    const Axes from = non_unit_axes(x.shape());
    const Axes to = non_unit_axes(shape);
    for (std::size_t i = 0; i < to.size(); ++i) reshaped_source[to[i]] = source[from[i]];
  }
  return stretched(b, reshaped(b, look_through(b, x), reshaped_source), shape);
}

Value fold_transpose(Builder& b, Value x, const Axes& permutation, const Shape& shape) {
  if (const auto* inner = x.as<op::Transpose>()) {
    return b.transpose(look_through(b, x), permuted(inner->permutation, permutation));
  }
  if (moves_only_unit_axes(x.shape(), permutation)) return reshaped(b, x, shape);
  if (x.as<op::Broadcast>())
    return stretched(b, b.transpose(look_through(b, x), permutation), shape);
  return {};
}

Value fold_broadcast(Builder& b, Value x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return x.as<op::Broadcast>() ? stretched(b, look_through(b, x), shape) : Value{};
}

bool keeps_axis(const op::Slice& slice, int axis, Value x, const Shape& shape) {
  return slice.starts[axis] == 0 && slice.steps[axis] == 1 && shape[axis] == x.dim(axis);
}

bool has_modest_steps(const op::Slice& slice) {
  constexpr std::int64_t limit = 1 << 30;
  return std::ranges::all_of(slice.steps, [](auto step) { return -limit < step && step < limit; });
}

Value slice_of_slice(Builder& b, Value x, const op::Slice& outer, const Shape& shape) {
  op::Slice joined = *x.as<op::Slice>();
  if (!has_modest_steps(joined) || !has_modest_steps(outer)) return {};
  for (int axis = 0; axis < x.rank(); ++axis) {
    joined.starts[axis] += outer.starts[axis] * joined.steps[axis];
    joined.steps[axis] = shape[axis] == 1 ? 1 : joined.steps[axis] * outer.steps[axis];
  }
  return b.add_value(std::move(joined), {look_through(b, x)}, {x.dtype(), shape});
}

Value slice_of_broadcast(Builder& b, Value x, op::Slice slice, const Shape& shape) {
  TensorType source = x.operand(0).type();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (source.shape[axis] == 1) {
      slice.starts[axis] = 0;
      slice.steps[axis] = 1;
    } else if (source.shape[axis] == x.dim(axis)) {
      source.shape[axis] = shape[axis];
    } else if (!keeps_axis(slice, axis, x, shape)) {
      return {};  // Only at run time is it known whether this axis is stretched.
    }
  }
  return stretched(b, b.add_value(std::move(slice), {look_through(b, x)}, source), shape);
}

Value fold_slice(Builder& b, Value x, const op::Slice& slice, const Shape& shape) {
  const auto is_kept = [&](int axis) { return keeps_axis(slice, axis, x, shape); };
  if (std::ranges::all_of(identity_permutation(x.rank()), is_kept)) return x;
  if (x.as<op::Slice>()) return slice_of_slice(b, x, slice, shape);
  if (x.as<op::Broadcast>()) return slice_of_broadcast(b, x, slice, shape);
  return {};
}

Value fold_concat(Builder& b, const Node& node, int axis) {
  Values parts = node.operands;
  std::erase_if(parts, [&](Value part) { return part.dim(axis) == 0; });
  if (parts.size() == 1) return parts[0];
  if (parts.size() == node.operands.size()) return {};
  return b.add_value(node.op, std::move(parts), node.results[0]);
}

/// The place on an axis that is not empty to which Gather clamps an index.
Dim clamp_index(const Dim& index, const Dim& size) {
  if (provably_le(index, 0)) return 0;
  if (provably_le(size - 1, index)) return size - 1;
  return min(max(index, 0), size - 1);
}

/// The step between indices that are constant, evenly spaced and in range.
std::optional<std::int64_t> common_step(const std::vector<Dim>& indices, const Dim& size) {
  for (const Dim& index : indices) {
    if (!index.is_constant() || index.value() < 0 || index.value() >= size.range().min) {
      return std::nullopt;
    }
  }
  const std::int64_t step = indices[1].value() - indices[0].value();
  for (std::size_t i = 2; i < indices.size(); ++i) {
    if (indices[i].value() - indices[i - 1].value() != step) return std::nullopt;
  }
  return step == 0 ? std::nullopt : std::optional(step);
}

Value gather_as_slice(Builder& b, Value x, Value indices, int axis) {
  const Dim& size = x.dim(axis);
  const Dim count = element_count(indices.shape());
  const Value flat = indices.as<op::Reshape>() ? indices.operand(0) : indices;
  if (flat.as<op::Iota>() && provably_le(count, size)) return b.slice(x, axis, 0, count);

  const auto known = known_integers(indices);
  if (!known) return {};
  if (count == 1) return b.slice(x, axis, clamp_index(known->front(), size), 1);
  const auto step = common_step(*known, size);
  return step ? b.slice(x, axis, known->front(), count, *step) : Value{};
}

}  // namespace

Value fold_movement(Builder& b, const Node& node) {
  if (node.operands.empty()) return {};
  const Value x = node.operands[0];
  const Shape& shape = node.results[0].shape;
  if (node.as<op::Reshape>()) return fold_reshape(b, x, shape);
  if (node.as<op::Broadcast>()) return fold_broadcast(b, x, shape);
  if (const auto* transpose = node.as<op::Transpose>()) {
    return fold_transpose(b, x, transpose->permutation, shape);
  }
  if (const auto* slice = node.as<op::Slice>()) return fold_slice(b, x, *slice, shape);
  if (const auto* concat = node.as<op::Concat>()) return fold_concat(b, node, concat->axis);
  if (const auto* gather = node.as<op::Gather>()) {
    const Value picked = gather_as_slice(b, x, node.operands[1], gather->axis);
    return picked ? reshaped(b, picked, shape) : Value{};
  }
  if (node.as<op::Pad>() && x.shape() == shape) return x;
  if (node.as<op::Scatter>() && node.operands[1].dim(0) == 0) return x;
  return {};
}

}  // namespace hardtack
