#include "ops/quantized_products.h"

#include "ops/shapes.h"

namespace hardtack {
namespace {

bool is_nonzero(Value zero_point) { return zero_point && known_splat(zero_point) != 0.0; }

/// Refuses a scale or a zero point that varies along the axis that is summed over.
Quantized constant_along(Builder& b, Quantized x, int axis) {
  Shape shape = x.values.shape();
  shape[axis] = 1;
  for (Value* parameter : {&x.scale, &x.zero_point}) {
    if (*parameter) *parameter = b.broadcast_to(*parameter, shape);
  }
  return x;
}

/// (A - a)(B - b) is AB - a * sums(B - b) - sums(A) * b. So the bytes are multiplied as they are,
/// and with constant weights the first correction needs no sum at run time.
Value product_of_bytes(Builder& b, const Quantized& left, const Quantized& right) {
  const auto wide = [&](Value x) { return b.cast(x, DType::i32); };
  Value sums = b.matmul(left.values, right.values, DType::i32);
  if (is_nonzero(left.zero_point)) {
    const Value centred = remove_zero_point(b, right.values, right.zero_point);
    const Value columns = b.reduce(ScalarOp::add, centred, {centred.rank() - 2});
    sums = b.sub(sums, b.mul(wide(left.zero_point), columns));
  }
  if (is_nonzero(right.zero_point)) {
    const Value rows = b.reduce(ScalarOp::add, wide(left.values), {left.values.rank() - 1});
    sums = b.sub(sums, b.mul(rows, wide(right.zero_point)));
  }
  return sums;
}

Value product_of_any(Builder& b, const Quantized& left, const Quantized& right) {
  const Value first = remove_zero_point(b, left.values, left.zero_point);
  const Value second = remove_zero_point(b, right.values, right.zero_point);
  const DType common = first.dtype() == second.dtype() ? first.dtype() : DType::f32;
  return b.matmul(b.cast(first, common), b.cast(second, common));
}

/// A parameter of the weights, with its filters along `axis` of a tensor of that rank.
Value per_filter(Builder& b, Value parameter, const Dim& filters, int axis, int rank) {
  return parameter ? along_axis(b, b.broadcast_to(parameter, {filters}), axis, rank) : parameter;
}

/// Puts `fill` wherever the windows leave `x`, and moves them to match.
Value fill_padding(Builder& b, Value x, Value fill, std::vector<Window>& windows,
                   const Shape& space) {
  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  for (int axis = 1; axis + 1 < x.rank(); ++axis) {
    Window& window = windows[axis - 1];
    const Dim reach =
        (space[axis - 1] - 1) * window.stride + (window.size - 1) * window.dilation + 1;
    before[axis] = max(window.padding, 0);
    after[axis] = max(reach - window.padding - x.dim(axis), 0);
    window.padding = window.padding - before[axis];
  }
  return b.pad(x, before, after, fill);
}

}  // namespace

Quantized quantized_product(Builder& b, Quantized left, Quantized right) {
  const bool is_row = expect_min_rank(left.values, 1, "the left operand").rank() == 1;
  const bool is_column = expect_min_rank(right.values, 1, "the right operand").rank() == 1;
  if (is_row) left.values = b.unsqueeze(left.values, {0});
  if (is_column) right.values = b.unsqueeze(right.values, {1});
  left = constant_along(b, left, left.values.rank() - 1);
  right = constant_along(b, right, right.values.rank() - 2);

  const bool are_bytes = is_byte(left.values.dtype()) && is_byte(right.values.dtype());
  const Value sums = are_bytes ? product_of_bytes(b, left, right) : product_of_any(b, left, right);
  Axes added;
  if (is_row) added.push_back(sums.rank() - 2);
  if (is_column) added.push_back(sums.rank() - 1);
  return {b.squeeze(sums, added),
          left.scale ? b.squeeze(b.mul(left.scale, right.scale), added) : Value{}};
}

Quantized quantized_convolve(Builder& b, const Quantized& x, const Quantized& weights,
                             const Sliding& sliding, std::int64_t groups) {
  if (!is_byte(x.values.dtype()) || !is_byte(weights.values.dtype())) {
    throw UserError("expected int8 or uint8 operands, but found {} and {}", x.values.type(),
                    weights.values.type());
  }
  const Dim filters = weights.values.dim(0);
  const Value scale =
      x.scale ? b.mul(x.scale, per_filter(b, weights.scale, filters, 1, weights.values.rank()))
              : Value{};
  const auto convolver = [&](Value data, const op::Conv& conv, const Shape& space) {
    return quantized_conv(b, {data, {}, x.zero_point}, weights, conv, space).values;
  };
  return {convolve_by(b, x.values, sliding, groups, convolver), scale};
}

// Corrects for the zero points as product_of_bytes() does.
Quantized quantized_conv(Builder& b, const Quantized& x, const Quantized& weights,
                         const op::Conv& conv, const Shape& space) {
  const int rank = weights.values.rank();
  const Dim filters = weights.values.dim(0);
  const Value zero_points = per_filter(b, weights.zero_point, filters, 0, rank);
  std::vector<Window> windows = conv.windows;
  Value data = x.values;
  if (is_nonzero(x.zero_point))
    data = fill_padding(b, data, b.cast(x.zero_point, data.dtype()), windows, space);
  Value sums = b.conv(data, weights.values, windows, conv.groups, space, DType::i32);
  if (is_nonzero(x.zero_point)) {
    const Value centred = remove_zero_point(b, weights.values, zero_points);
    const Value totals =
        b.reshape(b.reduce(ScalarOp::add, centred, axis_range(1, rank)), {filters});
    sums = b.sub(sums, b.mul(b.cast(x.zero_point, DType::i32), totals));
  }
  if (is_nonzero(zero_points)) {
    const Shape ones = joined({conv.groups}, sub_shape(weights.values.shape(), 1, rank));
    Value totals =
        b.conv(data, b.full(DType::i8, ones, 1), windows, conv.groups, space, DType::i32);
    if (conv.groups > 1) totals = repeat_each(b, totals, rank - 1, floor_div(filters, conv.groups));
    sums = b.sub(sums, b.mul(totals, b.cast(b.reshape(zero_points, {filters}), DType::i32)));
  }
  return {sums, x.scale ? b.mul(x.scale, weights.scale) : Value{}};
}

}  // namespace hardtack
