#include "ops/quantization.h"

#include <algorithm>

#include "ir/narrow.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/narrow.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

bool is_quantized(DType dtype) { return is_integer(dtype) || is_narrow(dtype); }

/// `steps` is already divided by the scale.
Value from_steps(Builder& b, Value steps, const Quantization& to) {
  if (!is_quantized(to.dtype)) {
    throw UserError("cannot quantise to {}, which is neither an integer nor a narrow float",
                    to.dtype);
  }
  if (is_storage_only(steps.dtype())) steps = b.cast(steps, DType::f32);
  if (is_integer(to.dtype)) steps = b.apply(ScalarOp::round, {steps});
  if (to.zero_point) {
    steps = b.add(steps, b.broadcast_to(b.cast(to.zero_point, steps.dtype()), steps.shape()));
  }
  if (is_integer(to.dtype) && is_narrow(to.dtype)) {
    const NarrowFormat& format = format_of(to.dtype);
    steps = clip(b, steps, b.like(steps, lowest_integer(format)), b.like(steps, format.largest));
  }
  return convert(b, steps, to.dtype, {.saturates = to.saturates});
}

}  // namespace

Value quantize(Builder& b, Value x, const Quantization& to) {
  return from_steps(b, b.div(x, b.broadcast_to(b.cast(to.scale, x.dtype()), x.shape())), to);
}

Value requantize(Builder& b, const Quantized& sums, const Quantization& to) {
  HT_ASSERT(!sums.zero_point);
  const Value ratio = b.broadcast_to(b.div(sums.scale, to.scale), sums.values.shape());
  return from_steps(b, b.mul(b.cast(sums.values, ratio.dtype()), ratio), to);
}

Quantized quantize_by_range(Builder& b, Value x) {
  const Value zero = b.like(expect_float(x), 0);
  // The range takes in 0, so that 0 is exact.
  const auto bound = [&](ScalarOp extreme) {
    return b.apply(extreme, {to_scalar(b, b.reduce(extreme, x, axis_range(0, x.rank()))), zero});
  };
  const Value low = bound(ScalarOp::min);
  const Value range = b.sub(bound(ScalarOp::max), low);
  const Value step = b.select(b.equal(range, zero), b.like(x, 1), b.div(range, b.like(x, 255)));
  const Value zero_point = quantize(b, b.sub(zero, low), {DType::u8, step});
  return {quantize(b, x, {DType::u8, step, zero_point}), step, zero_point};
}

Value dequantize(Builder& b, const Quantized& x) {
  const auto body = [](Builder& inner, const Values& operands) -> Values {
    const Value factor = operands[1];
    const Value steps = remove_zero_point(inner, operands[0], operands[2]);
    return {inner.mul(inner.cast(steps, factor.dtype()), factor)};
  };
  const Shape shape = x.values.shape();
  const Values operands = {
      x.values, b.broadcast_to(expect_float(x.scale), shape),
      b.broadcast_to(x.zero_point ? x.zero_point : b.like(x.values, 0), shape)};
  return b.composite(std::string(composite_name::dequantize), {}, operands, body)[0];
}

Value remove_zero_point(Builder& b, Value x, Value zero_point) {
  if (!is_quantized(x.dtype())) {
    throw UserError("expected integers or narrow floats, but found {}", x.type());
  }
  const bool is_whole = is_integer(x.dtype()) && (!zero_point || is_integer(zero_point.dtype()));
  const Value wide = b.cast(x, is_whole ? DType::i32 : DType::f32);
  if (!zero_point) return wide;
  return b.sub(wide, b.broadcast_to(b.cast(zero_point, wide.dtype()), x.shape()));
}

Shape shape_of_blocks(Shape data, int axis, std::int64_t block) {
  if (block < 1 || block > max_axis_size) throw UserError("{} is not a block size", block);
  data[axis] = ceil_div(data[axis], block);
  return data;
}

Value spread_over_blocks(Builder& b, Value parameters, int axis, std::int64_t block,
                         const Dim& size) {
  return b.slice(repeat_each(b, parameters, axis, std::min(block, size.range().max)), axis, 0,
                 size);
}

}  // namespace hardtack
