#include "ops/quantized_products.h"

#include "ops/shapes.h"

namespace hardtack {
namespace {

bool is_byte(Value x) { return x.dtype() == DType::u8 || x.dtype() == DType::i8; }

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

/// Corrects for the zero points as product_of_bytes() does.
Value convolution_of_bytes(Builder& b, const Quantized& x, const Quantized& weights,
                           const Sliding& sliding) {
  const int rank = weights.values.rank();
  const Value fill = x.zero_point ? b.cast(x.zero_point, x.values.dtype()) : b.like(x.values, 0);
  const auto by_channel = [&](Value filters) { return along_axis(b, filters, 1, rank); };
  Value sums = convolve_integers(b, x.values, weights.values, fill, sliding);
  if (is_nonzero(x.zero_point)) {
    const Value centred = remove_zero_point(b, weights.values, weights.zero_point);
    const Value filters = b.reduce(ScalarOp::add, centred, axis_range(1, rank));
    sums = b.sub(sums, b.mul(b.cast(fill, DType::i32), by_channel(filters)));
  }
  if (is_nonzero(weights.zero_point)) {
    const Shape filter = joined({1}, sub_shape(weights.values.shape(), 1, rank));
    const Value windows =
        convolve_integers(b, x.values, b.full(DType::i8, filter, 1), fill, sliding);
    sums = b.sub(sums, b.mul(windows, by_channel(b.cast(weights.zero_point, DType::i32))));
  }
  return sums;
}

}  // namespace

Quantized quantized_product(Builder& b, Quantized left, Quantized right) {
  const bool is_row = expect_min_rank(left.values, 1, "the left operand").rank() == 1;
  const bool is_column = expect_min_rank(right.values, 1, "the right operand").rank() == 1;
  if (is_row) left.values = b.unsqueeze(left.values, {0});
  if (is_column) right.values = b.unsqueeze(right.values, {1});
  left = constant_along(b, left, left.values.rank() - 1);
  right = constant_along(b, right, right.values.rank() - 2);

  const bool are_bytes = is_byte(left.values) && is_byte(right.values);
  const Value sums = are_bytes ? product_of_bytes(b, left, right) : product_of_any(b, left, right);
  Axes added;
  if (is_row) added.push_back(sums.rank() - 2);
  if (is_column) added.push_back(sums.rank() - 1);
  return {b.squeeze(sums, added),
          left.scale ? b.squeeze(b.mul(left.scale, right.scale), added) : Value{}};
}

Quantized quantized_convolve(Builder& b, const Quantized& x, Quantized weights,
                             const Sliding& sliding, std::int64_t groups) {
  if (!is_byte(x.values) || !is_byte(weights.values)) {
    throw UserError("expected int8 or uint8 operands, but found {} and {}", x.values.type(),
                    weights.values.type());
  }
  const int rank = weights.values.rank();
  const Dim filters = weights.values.dim(0);
  const Value scale =
      x.scale ? b.mul(x.scale, per_filter(b, weights.scale, filters, 1, rank)) : Value{};
  weights.zero_point = per_filter(b, weights.zero_point, filters, 0, rank);
  if (groups == 1) return {convolution_of_bytes(b, x, weights, sliding), scale};
  const Value centred = remove_zero_point(b, weights.values, weights.zero_point);
  return {convolve(b, remove_zero_point(b, x.values, x.zero_point), centred, {}, sliding, groups),
          scale};
}

}  // namespace hardtack
