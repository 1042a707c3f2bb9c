// The nodes that move elements without changing them.
#include <algorithm>

#include "ops/builder_state.h"
#include "ops/permutation.h"

namespace hardtack {
namespace {

/// The condition for an axis of size `from` to be stretched to `to`.
op::Condition broadcast_condition(const Dim& from, const Dim& to) {
  const bool cannot_stretch = to == 1 || decide({op::Condition::Kind::equal, from, 1}) == false;
  return {cannot_stretch ? op::Condition::Kind::equal : op::Condition::Kind::broadcasts_to, from,
          to};
}

Dim broadcast_size(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_constant()) return a;
  return b.is_constant() ? b : broadcast(a, b);
}

Shape with_rank(Shape shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

void check_same_dtype(Value a, Value b) {
  if (a.dtype() != b.dtype()) {
    throw UserError("the operands must have one type, but are {} and {}", a.dtype(), b.dtype());
  }
}

Value as_indices(Builder& b, Value indices, const Dim& axis_size) {
  if (!is_integer(indices.dtype())) {
    throw UserError("indices must be integers, but are {}", indices.dtype());
  }
  b.require_at_most(min(element_count(indices.shape()), 1), axis_size,
                    "an empty axis cannot be indexed");
  return b.cast(indices, DType::i64);
}

}  // namespace

void check_axis_of(Value x, int axis) {
  if (axis < 0 || axis >= x.rank()) {
    throw UserError("axis {} does not exist in a tensor of shape {}", axis, x.shape());
  }
}

Value Builder::reshape(Value x, Shape shape) {
  if (shape == x.shape()) return x;
  const Dim before = element_count(x.shape());
  const Dim after = element_count(shape);
  const bool has_negative_size =
      std::ranges::any_of(shape, [](const Dim& size) { return provably_lt(size, 0); });
  if (before != after || has_negative_size) {
    const std::string message = fmt::format("cannot reshape {} to {}", x.shape(), shape);
    for (const Dim& size : shape) require_at_most(0, size, message);
    require_equal(before, after, message);
  }
  return add_value(op::Reshape{}, {x}, {x.dtype(), std::move(shape)});
}

Value Builder::expect_shape(Value x, const Shape& shape, const std::string& message) {
  if (x.shape().size() != shape.size()) {
    throw UserError("{}: found shape {}, expected {}", message, x.shape(), shape);
  }
  for (int axis = 0; axis < x.rank(); ++axis) require_equal(x.dim(axis), shape[axis], message);
  return add_value(op::Reshape{}, {x}, {x.dtype(), shape});
}

Value Builder::squeeze(Value x, const Axes& axes) {
  for (const int axis : axes) {
    check_axis_of(x, axis);
    if (x.dim(axis) == 1) continue;
    require_equal(x.dim(axis), 1,
                  fmt::format("axis {} of {} must have size 1 to be removed", axis, x.shape()));
  }
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) shape.push_back(x.dim(axis));
  }
  return add_value(op::Reshape{}, {x}, {x.dtype(), std::move(shape)});
}

Value Builder::unsqueeze(Value x, const Axes& result_axes) {
  Axes rising = result_axes;
  std::ranges::sort(rising);
  if (std::ranges::adjacent_find(rising) != rising.end()) throw UserError("an axis is given twice");
  Shape shape = x.shape();
  for (const int axis : rising) {
    if (axis < 0 || std::cmp_greater(axis, shape.size())) {
      throw UserError("axis {} does not exist in a result of rank {}", axis,
                      x.rank() + rising.size());
    }
    shape.insert(shape.begin() + axis, 1);
  }
  return reshape(x, std::move(shape));
}

Value Builder::transpose(Value x, Axes permutation) {
  if (!std::ranges::is_permutation(permutation, identity_permutation(x.rank()))) {
    throw UserError("{} is not an order for the axes of {}",
                    to_string(Extents(permutation.begin(), permutation.end())), x.shape());
  }
  TensorType type{x.dtype(), permuted(x.shape(), permutation)};
  return add_value(op::Transpose{std::move(permutation)}, {x}, std::move(type));
}

Value Builder::move_axis(Value x, int from, int to) {
  check_axis_of(x, from);
  check_axis_of(x, to);
  Axes permutation = identity_permutation(x.rank());
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return transpose(x, std::move(permutation));
}

Value Builder::broadcast_to(Value x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const auto message = [&] { return fmt::format("cannot broadcast {} to {}", x.shape(), shape); };
  if (x.shape().size() > shape.size()) throw UserError("{}", message());

  Shape source = with_rank(x.shape(), shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (provably_lt(shape[axis], 0)) require_at_most(0, shape[axis], message());
    if (source[axis] == 1 || source[axis] == shape[axis]) continue;
    const op::Condition condition = broadcast_condition(source[axis], shape[axis]);
    require(condition, message());
    if (condition.kind == op::Condition::Kind::equal) source[axis] = shape[axis];
  }
  const Value aligned = add_value(op::Reshape{}, {x}, {x.dtype(), std::move(source)});
  return add_value(op::Broadcast{}, {aligned}, {x.dtype(), shape});
}

Shape Builder::broadcast_shapes(const Shape& a, const Shape& b) {
  const std::size_t rank = std::max(a.size(), b.size());
  const Shape left = with_rank(a, rank);
  const Shape right = with_rank(b, rank);
  Shape result;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    result.push_back(broadcast_size(left[axis], right[axis]));
    for (const Dim& size : {left[axis], right[axis]}) {
      if (size == 1 || size == result.back()) continue;
      require(broadcast_condition(size, result.back()),
              fmt::format("shapes {} and {} do not broadcast", a, b));
    }
  }
  return result;
}

Value Builder::slice(Value x, int axis, const Dim& start, const Dim& count, std::int64_t step) {
  check_axis_of(x, axis);
  op::Slice slice{std::vector<Dim>(x.rank()), std::vector<std::int64_t>(x.rank(), 1)};
  slice.starts[axis] = start;
  slice.steps[axis] = provably_le(count, 1) ? 1 : step;
  TensorType type = x.type();
  type.shape[axis] = count;
  return add_value(std::move(slice), {x}, std::move(type));
}

Value Builder::pad(Value x, std::vector<Dim> before, std::vector<Dim> after, Value fill) {
  HT_ASSERT(before.size() == x.shape().size() && after.size() == before.size());
  check_same_dtype(x, fill);
  TensorType type = x.type();
  for (int axis = 0; axis < x.rank(); ++axis) {
    require_at_most(0, before[axis], "an amount of padding is negative");
    require_at_most(0, after[axis], "an amount of padding is negative");
    type.shape[axis] += before[axis] + after[axis];
  }
  return add_value(op::Pad{std::move(before), std::move(after)}, {x, reshape(fill, {})},
                   std::move(type));
}

Value Builder::concat(Values parts, int axis) {
  if (parts.empty()) throw UserError("there is nothing to concatenate");
  check_axis_of(parts[0], axis);
  Shape shape = parts[0].shape();
  for (const Value part : parts) {
    check_same_dtype(parts[0], part);
    if (part.rank() != parts[0].rank()) {
      throw UserError("cannot concatenate shapes {} and {}, which differ in rank", parts[0].shape(),
                      part.shape());
    }
    // Of sizes that must be equal, a constant says the most.
    for (int i = 0; i < part.rank(); ++i) {
      if (!shape[i].is_constant() && part.dim(i).is_constant()) shape[i] = part.dim(i);
    }
  }
  Dim total = 0;
  for (Value& part : parts) {
    shape[axis] = part.dim(axis);
    total += shape[axis];
    part = expect_shape(part, shape, "the parts of a concatenation differ along another axis");
  }
  shape[axis] = total;
  const DType dtype = parts[0].dtype();
  return add_value(op::Concat{axis}, std::move(parts), {dtype, std::move(shape)});
}

Value Builder::gather(Value x, Value indices, int axis) {
  check_axis_of(x, axis);
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis), indices.shape().begin(), indices.shape().end());
  return add_value(op::Gather{axis}, {x, as_indices(*this, indices, x.dim(axis))},
                   {x.dtype(), std::move(shape)});
}

Value Builder::scatter(Value x, Value indices, Value updates, std::optional<ScalarOp> combine) {
  check_axis_of(x, 0);
  check_same_dtype(x, updates);
  HT_ASSERT(indices.rank() == 1);
  if (combine && is_storage_only(x.dtype())) {
    return cast(scatter(cast(x, DType::f32), indices, cast(updates, DType::f32), combine),
                x.dtype());
  }
  if (combine && !accepts(*combine, x.dtype())) {
    throw UserError("{} is not defined for {}", to_string(*combine), x.dtype());
  }
  Shape rows = x.shape();
  rows[0] = indices.dim(0);
  updates = expect_shape(updates, rows, "the updates do not fit the indices and the data");
  return add_value(op::Scatter{combine}, {x, as_indices(*this, indices, x.dim(0)), updates},
                   x.type());
}

}  // namespace hardtack
