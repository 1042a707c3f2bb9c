#include "ops/ranges.h"

#include "ops/shapes.h"

namespace hardtack {
namespace {

/// The least int64 has no magnitude, and so stays negative as a stride.
bool is_modest(const Dim& stride) {
  return stride.typical() >= 0 && stride.typical() <= max_offset;
}

/// distance / stride, rounded up.
Value count_strides(Builder& b, Value distance, Value stride) {
  const Value one = b.symbolic(1);
  // This is the form of ceil_div(), so the length provably equals that of a slice. But with a huge
  // stride its sum would wrap.
  if (const auto known = known_integers(stride); known && is_modest(known->front()))
    return b.div(b.add(distance, b.sub(stride, one)), stride);
  return b.add(b.div(distance, stride), b.min(b.apply(ScalarOp::rem, {distance, stride}), one));
}

bool is_known_and_modest(Value scalar) {
  const auto known = known_integers(scalar);
  return known && known->front().typical() >= -max_offset && known->front().typical() <= max_offset;
}

/// Whether the distance between the ends, in the step's direction, is sure to fit in an int64.
bool cannot_wrap(Value start, Value limit, Value delta) {
  if (size_of(start.dtype()) < size_of(DType::i64)) return true;
  if (known_splat(start) == 0.0 && known_splat(delta).value_or(0) > 0) return true;
  return is_known_and_modest(start) && is_known_and_modest(limit);
}

/// For any int64s: as unsigned numbers, the distance and the stride are exact.
Value count_wide_strides(Builder& b, Value start, Value limit, Value delta) {
  const auto unsigned_gap = [&](Value low, Value high) {
    return b.sub(b.cast(b.max(low, high), DType::u64), b.cast(low, DType::u64));
  };
  const Value zero = b.like(delta, 0);
  const Value descends = b.less(delta, zero);
  const Value distance = b.select(descends, unsigned_gap(limit, start), unsigned_gap(start, limit));
  const Value stride = b.select(descends, unsigned_gap(delta, zero), unsigned_gap(zero, delta));
  const Value part = b.min(b.apply(ScalarOp::rem, {distance, stride}), b.like(stride, 1));
  const Value count = b.add(b.div(distance, stride), part);
  return b.cast(b.min(count, b.like(count, 0x1p62)), DType::i64);
}

Dim range_length(Builder& b, Value start, Value limit, Value delta) {
  b.require_all(b.apply(ScalarOp::bit_not, {b.equal(delta, b.like(delta, 0))}), "the step is 0");
  if (is_float(start.dtype())) {
    const Value distance = b.cast(b.sub(limit, start), DType::f64);
    const Value steps = b.apply(ScalarOp::ceil, {b.div(distance, b.cast(delta, DType::f64))});
    return to_size(b, b.max(b.cast(steps, DType::i64), b.symbolic(0)), "length");
  }
  if (!cannot_wrap(start, limit, delta))
    return to_size(b, count_wide_strides(b, start, limit, delta), "length");
  const Value distance = b.sub(b.cast(limit, DType::i64), b.cast(start, DType::i64));
  const Value step = b.cast(delta, DType::i64);
  const Value direction = b.select(b.less(step, b.symbolic(0)), b.symbolic(-1), b.symbolic(1));
  const Value forward = b.max(b.mul(distance, direction), b.symbolic(0));
  const Value stride = b.mul(step, direction);
  return to_size(b, count_strides(b, forward, stride), "length");
}

}  // namespace

Value arithmetic_range(Builder& b, Value start, Value limit, Value delta) {
  const Value steps = b.cast(b.iota(range_length(b, start, limit, delta)), start.dtype());
  return b.add(start, b.mul(steps, delta));
}

}  // namespace hardtack
