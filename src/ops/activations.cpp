#include "ops/activations.h"

#include "ops/arithmetic.h"

namespace hardtack {

Value relu(Builder& b, Value x) { return b.max(x, b.like(x, 0)); }

Value leaky_relu(Builder& b, Value x, Value slope) {
  return b.select(b.less(x, b.like(x, 0)), b.mul(x, b.broadcast_to(slope, x.shape())), x);
}

Value thresholded_relu(Builder& b, Value x, double threshold) {
  return b.select(b.less(b.like(expect_float(x), threshold), x), x, b.like(x, 0));
}

Value elu(Builder& b, Value x, double alpha) {
  return b.select(b.less(x, b.like(x, 0)), scale(b, b.apply(ScalarOp::expm1, {x}), alpha), x);
}

Value celu(Builder& b, Value x, double alpha) {
  const Value curve = scale(b, b.apply(ScalarOp::expm1, {b.div(x, b.like(x, alpha))}), alpha);
  return b.select(b.less(x, b.like(x, 0)), curve, x);
}

Value hard_sigmoid(Builder& b, Value x, double slope, double offset) {
  const Value line = b.add(scale(b, expect_float(x), slope), b.like(x, offset));
  return clip(b, line, b.like(x, 0), b.like(x, 1));
}

Value hard_swish(Builder& b, Value x) { return b.mul(x, hard_sigmoid(b, x, 1.0 / 6, 0.5)); }

Value swish(Builder& b, Value x, double alpha) {
  return b.mul(x, b.apply(ScalarOp::sigmoid, {scale(b, x, alpha)}));
}

Value softplus(Builder& b, Value x) {
  // log(1 + exp(x)), in a form whose exp() cannot overflow.
  const Value tail =
      b.apply(ScalarOp::exp, {b.apply(ScalarOp::neg, {b.apply(ScalarOp::abs, {x})})});
  return b.add(relu(b, x), b.apply(ScalarOp::log1p, {tail}));
}

Value softsign(Builder& b, Value x) {
  return b.div(expect_float(x), b.add(b.like(x, 1), b.apply(ScalarOp::abs, {x})));
}

Value mish(Builder& b, Value x) { return b.mul(x, b.apply(ScalarOp::tanh, {softplus(b, x)})); }

Value shrink(Builder& b, Value x, double threshold, double bias) {
  const Value real = is_float(x.dtype()) ? x : b.cast(x, DType::f64);
  const Value shift = b.like(real, bias);
  const Value upper =
      b.select(b.less(b.like(real, threshold), real), b.sub(real, shift), b.like(real, 0));
  return b.cast(b.select(b.less(real, b.like(real, -threshold)), b.add(real, shift), upper),
                x.dtype());
}

}  // namespace hardtack
