#include "ops/quantization.h"

#include "ops/composites.h"

namespace hardtack {

Value quantize(Builder& b, Value x, Value scale, Value zero_point, DType to) {
  if (!is_integer(to)) throw UserError("cannot quantise to {}, which is not an integer", to);
  const Value steps = b.apply(ScalarOp::round, {b.div(x, b.broadcast_to(scale, x.shape()))});
  if (!zero_point) return b.cast(steps, to);
  return b.cast(b.add(steps, b.broadcast_to(b.cast(zero_point, x.dtype()), x.shape())), to);
}

Value dequantize(Builder& b, Value x, Value scale, Value zero_point) {
  const auto body = [](Builder& inner, const Values& operands) -> Values {
    const Value factor = operands[1];
    const Value steps = remove_zero_point(inner, operands[0], operands[2]);
    return {inner.mul(inner.cast(steps, factor.dtype()), factor)};
  };
  const Values operands = {x, b.broadcast_to(scale, x.shape()),
                           b.broadcast_to(zero_point ? zero_point : b.like(x, 0), x.shape())};
  return b.composite(std::string(composite_name::dequantize), {}, operands, body)[0];
}

Value remove_zero_point(Builder& b, Value x, Value zero_point) {
  if (!is_integer(x.dtype())) throw UserError("expected integers, but found {}", x.type());
  const Value wide = b.cast(x, DType::i32);
  if (!zero_point) return wide;
  return b.sub(wide, b.broadcast_to(b.cast(zero_point, DType::i32), x.shape()));
}

}  // namespace hardtack
