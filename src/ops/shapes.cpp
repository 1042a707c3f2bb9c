#include "ops/shapes.h"

#include <algorithm>

namespace hardtack {
namespace {

std::optional<Dim> known_integer(Value scalar) {
  const std::optional<std::vector<Dim>> known = known_integers(scalar);
  if (!known) return std::nullopt;
  return known->front();
}

Value to_i64(Builder& b, Value x) {
  if (!is_integer(x.dtype())) throw UserError("expected integers, but found {}", x.type());
  return b.cast(x, DType::i64);
}

/// A size in a reshape that is known at compile time, and is not -1.
Dim resolve_known_size(Builder& b, Value x, int axis, const Dim& size, bool zero_copies) {
  if (size.is_constant() && size.value() < 0) throw UserError("{} is not a size", size);
  b.require_at_most(0, size, "a size in the new shape is negative");
  if (!zero_copies || provably_lt(0, size)) return size;
  if (axis >= x.rank()) {
    if (size == Dim(0)) throw UserError("0 copies axis {}, which {} lacks", axis, x.type());
    return size;
  }
  const Dim& copied = x.dim(axis);
  if (size == Dim(0) || size == copied) return copied;

  if (is_static(x.shape())) return size + (1 - min(size, 1)) * copied;

  // That formula would grow with each reshape, and hide which sizes are equal. No exporter means a
  // computed size to copy, so a guard against it keeps the size simple.
  b.require_at_most(min(copied, 1), size,
                    "a computed size of 0 would copy an axis of another size");
  return size;
}

/// The sizes that `size` is the broadcast of, in order.
Shape broadcast_parts(const Dim& size) {
  const Atom* atom = size.as_atom();
  return atom && atom->kind == Atom::Kind::broadcast ? atom->operands : Shape{size};
}

/// In (x + y).view(x.size(0), -1, 64) the first axis is meant to stay as it is. Without that
/// assumption the size left over, often the number of heads, would not be a constant.
Value keep_leading_axes(Builder& b, Value x, const Shape& leading) {
  Shape shape = x.shape();
  for (std::size_t axis = 0; axis < std::min(leading.size(), shape.size()); ++axis) {
    const Shape old_parts = broadcast_parts(shape[axis]);
    const Shape new_parts = broadcast_parts(leading[axis]);
    if (std::ranges::find_first_of(old_parts, new_parts) == old_parts.end()) break;
    shape[axis] = leading[axis];
  }
  return b.expect_shape(x, shape, "a reshape takes an axis to be as it was before a broadcast");
}

/// Binds the sizes of a reshape that come from data, any one of which may be -1.
void resolve_run_time_sizes(Builder& b, Value x, Values sizes, bool zero_copies,
                            std::vector<std::optional<Dim>>& resolved) {
  const Value zero = b.symbolic(0);
  Value product = b.symbolic(1);
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    Value& size = sizes[axis];
    if (const std::optional<Dim>& known = resolved[axis]) {
      size = b.symbolic(*known);
    } else if (zero_copies && axis < x.rank()) {
      size = b.select(b.equal(size, zero), b.symbolic(x.dim(axis)), size);
    }
    product = b.mul(product, b.apply(ScalarOp::abs, {size}));
  }
  const Value left_over = b.div(b.symbolic(element_count(x.shape())), product);
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    if (resolved[axis]) continue;
    const Value is_left_over = b.equal(sizes[axis], b.symbolic(-1));
    resolved[axis] = to_size(b, b.select(is_left_over, left_over, sizes[axis]), "size");
  }
}

void check_block(Value x, std::int64_t block) {
  expect_rank(x, 4, "the input");
  if (block < 1) throw UserError("the block size is {}, but must be positive", block);
}

}  // namespace

int normalize_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw UserError("axis {} does not exist in a tensor of rank {}", axis, rank)
        .with_hint("check the node's axes, and the ranks of the model's inputs");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Axes normalize_axes(std::span<const std::int64_t> axes, int rank) {
  Axes result;
  for (const std::int64_t listed : axes) {
    const int axis = normalize_axis(listed, rank);
    if (std::find(result.begin(), result.end(), axis) != result.end()) {
      throw UserError("axis {} is listed twice", axis);
    }
    result.push_back(axis);
  }
  return result;
}

Axes axis_range(int first, int end) {
  Axes axes;
  for (int axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

Shape sub_shape(const Shape& shape, int first, int end) {
  return sublist(shape, first, end - first);
}

Shape space_of(const Shape& image) { return {image.begin() + 1, image.end() - 1}; }

Shape batch_of(const Shape& matrices) {
  return {matrices.begin(), matrices.end() - std::min<std::ptrdiff_t>(std::ssize(matrices), 2)};
}

Value expect_rank(Value x, int rank, std::string_view name) {
  if (x.rank() != rank) throw UserError("{} is {}, but must have rank {}", name, x.type(), rank);
  return x;
}

Value expect_min_rank(Value x, int rank, std::string_view name) {
  if (x.rank() >= rank) return x;
  throw UserError("{} is {}, but must have rank {} or more", name, x.type(), rank);
}

Value to_scalar(Builder& b, Value x) {
  b.require_equal(element_count(x.shape()), 1, "expected a tensor of one element");
  return b.reshape(x, {});
}

Value along_axis(Builder& b, Value vector, int axis, int rank) {
  Shape shape(rank, 1);
  shape[axis] = element_count(vector.shape());
  return b.reshape(vector, shape);
}

Value dim_as(Builder& b, const Dim& dim, DType dtype) { return b.cast(b.symbolic(dim), dtype); }

Values split_integers(Builder& b, Value vector) {
  const std::optional<std::int64_t> length = element_count(vector.shape()).as_constant();
  if (vector.rank() > 1 || !length) {
    throw UserError("expected a vector of fixed length, but found {}", vector.type())
        .with_hint("ranks are fixed at compile time: fix the inputs with --shape or --fix");
  }
  constexpr std::int64_t longest = 1 << 16;
  if (*length > longest) {
    throw UserError("found a list of {} integers, and the limit is {}", *length, longest)
        .with_hint("the model is not valid: export it again");
  }
  Values elements;
  // A shape is often put together from parts, and those that are known should stay so.
  if (vector.as<op::Concat>()) {
    for (const Value part : vector.node->operands) {
      for (const Value element : split_integers(b, part)) elements.push_back(element);
    }
    return elements;
  }
  vector = b.reshape(to_i64(b, vector), {*length});
  // A long one may be left unfolded, and then each slice would compute all of it.
  if (*length > 2 * max_rank) {
    if (std::optional<Tensor> known = known_tensor(vector)) vector = b.constant(*std::move(known));
  }
  for (std::int64_t i = 0; i < *length; ++i) {
    elements.push_back(b.reshape(b.slice(vector, 0, i, 1), {}));
  }
  return elements;
}

Dim to_size(Builder& b, Value scalar, const std::string& label) {
  return b.bind(to_scalar(b, to_i64(b, scalar)), {0, max_axis_size}, label);
}

Shape to_sizes(Builder& b, Value vector, const std::string& label) {
  Shape sizes;
  for (const Value size : split_integers(b, vector)) sizes.push_back(to_size(b, size, label));
  return sizes;
}

Dim to_offset(Builder& b, Value scalar, const std::string& label) {
  scalar = to_scalar(b, to_i64(b, scalar));
  if (const std::optional<Dim> known = known_integer(scalar)) {
    return known->is_constant() ? std::clamp(known->value(), -max_offset, max_offset) : *known;
  }
  const Value clamped = b.min(b.max(scalar, b.symbolic(-max_offset)), b.symbolic(max_offset));
  return b.bind(clamped, {-max_offset, max_offset}, label);
}

Dim is_negative(const Dim& dim) {
  if (provably_le(0, dim)) return 0;
  return provably_lt(dim, 0) ? 1 : min(max(-dim, 0), 1);
}

Value reshape_to(Builder& b, Value x, Value sizes, bool zero_copies) {
  const Values listed = split_integers(b, sizes);
  std::vector<std::optional<Dim>> resolved(listed.size());
  std::optional<int> left_over;
  bool some_come_from_data = false;
  for (int axis = 0; axis < std::ssize(listed); ++axis) {
    const std::optional<Dim> known = known_integer(listed[axis]);
    if (!known) {
      some_come_from_data = true;
    } else if (*known == Dim(-1)) {
      if (left_over) throw UserError("only one size of the new shape may be -1");
      left_over = axis;
      resolved[axis] = 1;
    } else {
      resolved[axis] = resolve_known_size(b, x, axis, *known, zero_copies);
    }
  }
  if (some_come_from_data) resolve_run_time_sizes(b, x, listed, zero_copies, resolved);

  Shape shape;
  for (const std::optional<Dim>& size : resolved) shape.push_back(size.value());
  if (left_over) {
    x = keep_leading_axes(b, x, sub_shape(shape, 0, *left_over));
    Shape others = shape;
    Shape old = x.shape();
    // An axis that both have cancels, so that an empty one leaves the rest as they are.
    for (Dim& size : others) {
      const auto same = std::find(old.begin(), old.end(), size);
      if (same != old.end()) *same = size = 1;
    }
    shape[*left_over] = floor_div(element_count(old), element_count(others));
  }
  return b.reshape(x, shape);
}

Value tile(Builder& b, Value x, const Shape& repeats) {
  if (std::ssize(repeats) != x.rank()) {
    throw UserError("there are {} repeats for the {} axes of the input", repeats.size(), x.rank());
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] == Dim(1)) continue;
    Shape repeated = x.shape();
    repeated.insert(repeated.begin() + axis, repeats[axis]);
    Shape result = x.shape();
    result[axis] *= repeats[axis];
    x = b.reshape(b.broadcast_to(b.unsqueeze(x, {axis}), repeated), result);
  }
  return x;
}

Value repeat_each(Builder& b, Value x, int axis, const Dim& times) {
  Shape repeated = x.shape();
  repeated.insert(repeated.begin() + axis + 1, times);
  Shape result = x.shape();
  result[axis] *= times;
  return b.reshape(b.broadcast_to(b.unsqueeze(x, {axis + 1}), repeated), result);
}

Value depth_to_space(Builder& b, Value x, std::int64_t block, bool channel_major) {
  check_block(x, block);
  const Dim &n = x.dim(0), &h = x.dim(2), &w = x.dim(3);
  const Dim c = floor_div(x.dim(1), Dim(block) * block);
  b.require_equal(c * block * block, x.dim(1), "the channels do not fill whole blocks");
  const Value blocks =
      channel_major ? b.transpose(b.reshape(x, {n, c, block, block, h, w}), {0, 1, 4, 2, 5, 3})
                    : b.transpose(b.reshape(x, {n, block, block, c, h, w}), {0, 3, 4, 1, 5, 2});
  return b.reshape(blocks, {n, c, h * block, w * block});
}

Value space_to_depth(Builder& b, Value x, std::int64_t block, bool channel_major) {
  check_block(x, block);
  const Dim &n = x.dim(0), &c = x.dim(1);
  const Dim h = floor_div(x.dim(2), block);
  const Dim w = floor_div(x.dim(3), block);
  b.require_equal(h * block, x.dim(2), "the height is not a multiple of the block size");
  b.require_equal(w * block, x.dim(3), "the width is not a multiple of the block size");
  const Value blocks = b.transpose(b.reshape(x, {n, c, h, block, w, block}),
                                   channel_major ? Axes{0, 1, 3, 5, 2, 4} : Axes{0, 3, 5, 1, 2, 4});
  return b.reshape(blocks, {n, c * block * block, h, w});
}

}  // namespace hardtack
