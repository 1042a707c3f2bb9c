#include "ops/ranges.h"

#include "ops/shapes.h"

namespace hardtack {
namespace {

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
  return to_size(b, b.div(b.add(forward, b.sub(stride, b.symbolic(1))), stride), "length");
}

}  // namespace

Value arithmetic_range(Builder& b, Value start, Value limit, Value delta) {
  const Value steps = b.cast(b.iota(range_length(b, start, limit, delta)), start.dtype());
  return b.add(start, b.mul(steps, delta));
}

}  // namespace hardtack
