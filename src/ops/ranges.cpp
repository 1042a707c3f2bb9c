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

Dim range_length(Builder& b, Value start, Value limit, Value delta) {
  b.require_all(b.apply(ScalarOp::bit_not, {b.equal(delta, b.like(delta, 0))}), "the step is 0");
  if (is_float(start.dtype())) {
    const Value distance = b.cast(b.sub(limit, start), DType::f64);
    const Value steps = b.apply(ScalarOp::ceil, {b.div(distance, b.cast(delta, DType::f64))});
    return to_size(b, b.max(b.cast(steps, DType::i64), b.symbolic(0)), "length");
  }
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
