#include "ops/arithmetic.h"

#include <cmath>
#include <numbers>

namespace hardtack {

namespace {

/// Beyond this, 1 is lost beside a square even in a double, and soon the square overflows.
constexpr double huge = 0x1p28;

Value log_of_double(Builder& b, Value x) {
  return b.add(b.apply(ScalarOp::log, {x}), b.like(x, std::numbers::ln2));
}

}  // namespace

Value expect_float(Value x) {
  if (is_float(x.dtype())) return x;
  throw UserError("expected floats, but found {}", x.type()).with_hint("put a Cast before it");
}

Value scale(Builder& b, Value x, double factor) {
  if (factor == 1) return x;
  if (factor != std::trunc(factor)) expect_float(x);
  return b.mul(x, b.like(x, factor));
}

Value square(Builder& b, Value x) { return b.mul(x, x); }

Value sign(Builder& b, Value x) {
  const Value zero = b.like(x, 0);
  return b.select(b.less(zero, x), b.like(x, 1), b.select(b.less(x, zero), b.like(x, -1), x));
}

Value clip(Builder& b, Value x, Value low, Value high) {
  if (low) x = b.max(x, low);
  return high ? b.min(x, high) : x;
}

Value floor_mod(Builder& b, Value x, Value divisor) {
  const Value remainder = b.apply(ScalarOp::rem, {x, divisor});
  const Value zero = b.like(x, 0);
  const Value divisor_is_negative = b.less(divisor, zero);
  const Value has_wrong_sign =
      b.select(divisor_is_negative, b.less(zero, remainder), b.less(remainder, zero));
  const Value result = b.select(has_wrong_sign, b.add(remainder, divisor), remainder);
  if (!is_float(x.dtype())) return result;
  return b.select(b.equal(result, zero), b.select(divisor_is_negative, b.like(x, -0.0), zero),
                  result);
}

Value power(Builder& b, Value base, Value exponent) {
  const DType dtype = base.dtype();
  if (known_splat(exponent) == 2.0) {
    return b.broadcast_to(square(b, base), b.broadcast_shapes(base.shape(), exponent.shape()));
  }
  DType common = dtype;
  if (!is_float(dtype) && exponent.dtype() != dtype) {
    common = is_float(exponent.dtype()) ? DType::f64 : DType::i64;
  }
  return b.cast(b.apply(ScalarOp::pow, {b.cast(base, common), b.cast(exponent, common)}), dtype);
}

Value logical_not(Builder& b, Value x) { return b.apply(ScalarOp::bit_not, {x}); }

Value logical_and(Builder& b, Value x, Value y) { return b.apply(ScalarOp::bit_and, {x, y}); }

Value is_nan(Builder& b, Value x) { return logical_not(b, b.equal(x, x)); }

Value tan(Builder& b, Value x) {
  return b.div(b.apply(ScalarOp::sin, {x}), b.apply(ScalarOp::cos, {x}));
}

Value asin(Builder& b, Value x) {
  const Value one = b.like(x, 1);
  return b.apply(ScalarOp::atan,
                 {b.div(x, b.apply(ScalarOp::sqrt, {b.mul(b.sub(one, x), b.add(one, x))}))});
}

Value acos(Builder& b, Value x) {
  const Value one = b.like(x, 1);
  return scale(
      b, b.apply(ScalarOp::atan, {b.apply(ScalarOp::sqrt, {b.div(b.sub(one, x), b.add(one, x))})}),
      2);
}

// Written with half the argument, so that these overflow no sooner than their results.
Value sinh(Builder& b, Value x) {
  const Value half = scale(b, x, 0.5);
  const Value up = b.apply(ScalarOp::expm1, {half});
  const Value down = b.apply(ScalarOp::expm1, {b.apply(ScalarOp::neg, {half})});
  return b.mul(scale(b, b.sub(up, down), 0.5), b.add(b.add(up, down), b.like(x, 2)));
}

Value cosh(Builder& b, Value x) {
  const Value root = b.apply(ScalarOp::exp, {scale(b, b.apply(ScalarOp::abs, {x}), 0.5)});
  return b.add(b.mul(scale(b, root, 0.5), root), b.div(b.like(x, 0.5), square(b, root)));
}

Value asinh(Builder& b, Value x) {
  const Value one = b.like(x, 1);
  const Value size = b.apply(ScalarOp::abs, {x});
  const Value squared = square(b, size);
  const Value excess = b.div(squared, b.add(one, b.apply(ScalarOp::sqrt, {b.add(one, squared)})));
  return b.mul(sign(b, x), b.select(b.less(b.like(x, huge), size), log_of_double(b, size),
                                    b.apply(ScalarOp::log1p, {b.add(size, excess)})));
}

Value acosh(Builder& b, Value x) {
  const Value one = b.like(x, 1);
  const Value root =
      b.mul(b.apply(ScalarOp::sqrt, {b.sub(x, one)}), b.apply(ScalarOp::sqrt, {b.add(x, one)}));
  return b.select(b.less(b.like(x, huge), x), log_of_double(b, x),
                  b.apply(ScalarOp::log1p, {b.add(b.sub(x, one), root)}));
}

Value atanh(Builder& b, Value x) {
  return scale(
      b,
      b.sub(b.apply(ScalarOp::log1p, {x}), b.apply(ScalarOp::log1p, {b.apply(ScalarOp::neg, {x})})),
      0.5);
}

}  // namespace hardtack
