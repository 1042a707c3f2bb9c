#include "ops/selection.h"

namespace hardtack {

Value flatten(Builder& b, Value x) { return b.reshape(x, {element_count(x.shape())}); }

Value true_positions(Builder& b, Value flags) {
  HT_ASSERT(flags.dtype() == DType::boolean && flags.rank() == 1);
  const Dim& length = flags.dim(0);
  const Value ones = b.cast(flags, DType::i64);
  const Dim count = b.bind(b.reduce(ScalarOp::add, ones, {0}), {0, length.range().max}, "selected");
  // The nth true element goes to slot n. All the false ones go to slot 0, which is dropped.
  const Value slots = b.mul(ones, b.prefix_scan(ScalarOp::add, ones, 0));
  const Value positions = b.scatter(b.full(DType::i64, {count + 1}, 0), slots, b.iota(length));
  return b.slice(positions, 0, 1, count);
}

Value nonzero(Builder& b, Value x) {
  const Value positions = true_positions(b, b.cast(flatten(b, x), DType::boolean));
  const Shape column = {x.rank(), 1};
  const Value strides = b.symbolic(row_major_strides(x.shape()), column);
  return b.apply(ScalarOp::rem, {b.div(positions, strides), b.symbolic(x.shape(), column)});
}

Value compress(Builder& b, Value x, Value flags, int axis) {
  if (flags.dtype() != DType::boolean || flags.rank() != 1) {
    throw UserError("the condition must be a bool vector, but is {}", flags.type());
  }
  const Value positions = true_positions(b, flags);
  if (!provably_le(flags.dim(0), x.dim(axis))) {
    b.require_all(b.less(positions, b.symbolic(x.dim(axis))),
                  "the condition is true beyond the end of the axis");
  }
  return b.gather(x, positions, axis);
}

}  // namespace hardtack
