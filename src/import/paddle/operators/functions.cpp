// Functions of one number.
#include <cmath>
#include <limits>

#include "import/paddle/operators.h"
#include "ops/arithmetic.h"

namespace hardtack::paddle {
namespace {

template <ScalarOp function>
Value primitive(Builder& b, Value x) {
  return b.apply(function, {x});
}

template <Value (*function)(Builder&, Value)>
Values plain(Builder& b, NodeView& node) {
  return {function(b, node.input())};
}

template <ScalarOp function>
constexpr auto unary = plain<primitive<function>>;

Value reciprocal(Builder& b, Value x) { return b.div(b.like(x, 1), expect_float(x)); }

Value reciprocal_root(Builder& b, Value x) { return reciprocal(b, b.apply(ScalarOp::sqrt, {x})); }

template <int base>
Value logarithm(Builder& b, Value x) {
  return b.div(b.apply(ScalarOp::log, {x}), b.like(x, std::log(base)));
}

Value magnitude(Builder& b, Value x) { return b.apply(ScalarOp::abs, {expect_float(x)}); }

Value infinity_like(Builder& b, Value x) {
  return b.like(x, std::numeric_limits<double>::infinity());
}

Value is_infinite(Builder& b, Value x) { return b.equal(magnitude(b, x), infinity_like(b, x)); }

Value is_finite(Builder& b, Value x) { return b.less(magnitude(b, x), infinity_like(b, x)); }

Value is_zero(Builder& b, Value x) { return logical_not(b, b.cast(x, DType::boolean)); }

/// Paddle 2 rounds a tie away from zero, and Paddle 3 to even.
Values lower_round(Builder& b, NodeView& node) {
  const Value x = node.input();
  const Value nearest = b.apply(ScalarOp::round, {x});
  if (!node.is_legacy()) return {nearest};
  const Value is_tie = b.equal(magnitude(b, b.sub(x, nearest)), b.like(x, 0.5));
  return {b.select(is_tie, b.add(x, scale(b, sign(b, x), 0.5)), nearest)};
}

Values lower_pow(Builder& b, NodeView& node) {
  const Value x = node.input();
  return {power(b, x, node.scalar({"FactorTensor", "factor", "y"}, x.dtype(), 1))};
}

Values lower_clip(Builder& b, NodeView& node) {
  const Value x = node.input();
  const Value low = node.scalar({"Min", "min"}, x.dtype());
  return {clip(b, x, low, node.scalar({"Max", "max"}, x.dtype()))};
}

Values lower_cast(Builder& b, NodeView& node) {
  node.ignore("in_dtype");
  return {b.cast(node.input(), node.dtype({"out_dtype", "dtype"}))};
}

}  // namespace

OperatorTable function_operators() {
  return {
      {"abs", "abs", unary<ScalarOp::abs>},
      {"acos", "acos", plain<acos>},
      {"acosh", "acosh", plain<acosh>},
      {"asin", "asin", plain<asin>},
      {"asinh", "asinh", plain<asinh>},
      {"atan", "atan", unary<ScalarOp::atan>},
      {"atanh", "atanh", plain<atanh>},
      {"bitwise_not", "bitwise_not", unary<ScalarOp::bit_not>},
      {"cast", "cast cast_", lower_cast},
      {"ceil", "ceil", unary<ScalarOp::ceil>},
      {"clip", "clip clip_", lower_clip, "X Min Max"},
      {"cos", "cos", unary<ScalarOp::cos>},
      {"cosh", "cosh", plain<cosh>},
      {"erf", "erf", unary<ScalarOp::erf>},
      {"exp", "exp", unary<ScalarOp::exp>},
      {"expm1", "expm1", unary<ScalarOp::expm1>},
      {"floor", "floor", unary<ScalarOp::floor>},
      {"isfinite_v2", "isfinite", plain<is_finite>},
      {"isinf_v2", "isinf", plain<is_infinite>},
      {"isnan_v2", "isnan", plain<is_nan>},
      {"log", "log", unary<ScalarOp::log>},
      {"log10", "log10", plain<logarithm<10>>},
      {"log1p", "log1p", unary<ScalarOp::log1p>},
      {"log2", "log2", plain<logarithm<2>>},
      {"logical_not", "logical_not", plain<is_zero>},
      {"pow", "pow", lower_pow},
      {"reciprocal", "reciprocal", plain<reciprocal>},
      {"round", "round", lower_round},
      {"rsqrt", "rsqrt", plain<reciprocal_root>},
      {"sign", "sign", plain<sign>},
      {"sin", "sin", unary<ScalarOp::sin>},
      {"sinh", "sinh", plain<sinh>},
      {"sqrt", "sqrt", unary<ScalarOp::sqrt>},
      {"square", "square", plain<square>},
      {"tan", "tan", plain<tan>},
      {"tanh", "tanh tanh_", unary<ScalarOp::tanh>},
  };
}

}  // namespace hardtack::paddle
