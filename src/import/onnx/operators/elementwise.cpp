// Arithmetic, comparisons, logic and conversions.
#include <limits>

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/narrow.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// Before opset 7, an attribute may say where its axes begin among those of the first.
Value second_operand(Builder& b, NodeView& node) {
  const Value y = node.input(1);
  if (node.opset() >= 7 || !node.flag("broadcast") || !node.has("axis")) return y;
  const int rank = node.input(0).rank();
  return b.unsqueeze(y, axis_range(y.rank(), rank - node.axis(rank)));
}

template <ScalarOp function>
Values unary(Builder& b, NodeView& node) {
  return {b.apply(function, {node.input(0)})};
}

template <ScalarOp function>
Values binary(Builder& b, NodeView& node) {
  return {b.apply(function, {node.input(0), second_operand(b, node)})};
}

template <ScalarOp function>
Values swapped(Builder& b, NodeView& node) {
  return {b.apply(function, {second_operand(b, node), node.input(0)})};
}

template <ScalarOp function>
Values variadic(Builder& b, NodeView& node) {
  Value result = node.input(0);
  for (const Value next : node.inputs(1)) result = b.apply(function, {result, next});
  return {result};
}

template <Value (*function)(Builder&, Value)>
Values formula(Builder& b, NodeView& node) {
  return {function(b, node.input(0))};
}

Values lower_mean(Builder& b, NodeView& node) {
  const Value sum = expect_float(variadic<ScalarOp::add>(b, node)[0]);
  return {b.div(sum, b.like(sum, static_cast<double>(node.inputs().size())))};
}

Values lower_reciprocal(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  return {b.div(b.like(x, 1), x)};
}

Values lower_erf(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  return {
      b.cast(b.apply(ScalarOp::erf, {is_float(x.dtype()) ? x : b.cast(x, DType::f64)}), x.dtype())};
}

Values lower_pow(Builder& b, NodeView& node) {
  return {power(b, node.input(0), second_operand(b, node))};
}

Values lower_mod(Builder& b, NodeView& node) {
  if (node.flag("fmod")) return binary<ScalarOp::rem>(b, node);
  return {floor_mod(b, node.input(0), node.input(1))};
}

Values lower_bit_shift(Builder& b, NodeView& node) {
  node.text("direction");  // It has no default.
  const auto shift = node.choice<ScalarOp>(
      "direction", {{"LEFT", ScalarOp::shift_left}, {"RIGHT", ScalarOp::shift_right}});
  return {b.apply(shift, {node.input(0), node.input(1)})};
}

Values lower_equal(Builder& b, NodeView& node) {
  if (node.input(0).dtype() != DType::boolean) return binary<ScalarOp::equal>(b, node);
  return {logical_not(b, binary<ScalarOp::bit_xor>(b, node)[0])};
}

Values lower_is_inf(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  const auto detect = [&](std::string_view attribute, double infinity) {
    const Value is_wanted = b.scalar(DType::boolean, node.flag(attribute, true));
    return logical_and(b, b.equal(x, b.like(x, infinity)), is_wanted);
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return {b.apply(ScalarOp::bit_or,
                  {detect("detect_positive", infinity), detect("detect_negative", -infinity)})};
}

Values lower_where(Builder& b, NodeView& node) {
  return {b.select(node.input(0), node.input(1), node.input(2))};
}

Values cast_to(Builder& b, NodeView& node, DType to) {
  using Rounding = Narrowing::Rounding;
  const auto rounding = node.choice<Rounding>(
      "round_mode",
      {{"up", Rounding::up}, {"down", Rounding::down}, {"nearest", Rounding::nearest}});
  return {convert(b, node.input(0), to, {node.flag("saturate", true), rounding})};
}

Values lower_cast(Builder& b, NodeView& node) { return cast_to(b, node, node.dtype("to")); }

Values lower_cast_like(Builder& b, NodeView& node) {
  return cast_to(b, node, node.input(1).dtype());
}

Values lower_bit_cast(Builder& b, NodeView& node) {
  // A bool is the byte 0 or 1.
  const auto as_bits = [](DType dtype) { return dtype == DType::boolean ? DType::u8 : dtype; };
  const Value x = node.input(0);
  const DType to = node.dtype("to");
  if (bit_width(to) != bit_width(x.dtype()))
    throw UserError("{} and {} differ in size", x.dtype(), to);
  return {b.cast(b.bitcast(b.cast(x, as_bits(x.dtype())), as_bits(to)), to)};
}

}  // namespace

OperatorTable elementwise_operators() {
  return {
      {"Abs", unary<ScalarOp::abs>},
      {"Acos", formula<acos>},
      {"Acosh", formula<acosh>},
      {"Add", binary<ScalarOp::add>},
      {"And", binary<ScalarOp::bit_and>},
      {"Asin", formula<asin>},
      {"Asinh", formula<asinh>},
      {"Atan", unary<ScalarOp::atan>},
      {"Atanh", formula<atanh>},
      {"BitCast", lower_bit_cast, Halves::kept},
      {"BitShift", lower_bit_shift},
      {"BitwiseAnd", binary<ScalarOp::bit_and>},
      {"BitwiseNot", unary<ScalarOp::bit_not>},
      {"BitwiseOr", binary<ScalarOp::bit_or>},
      {"BitwiseXor", binary<ScalarOp::bit_xor>},
      {"Cast", lower_cast, Halves::kept},
      {"CastLike", lower_cast_like, Halves::kept},
      {"Ceil", unary<ScalarOp::ceil>},
      {"Cos", unary<ScalarOp::cos>},
      {"Cosh", formula<cosh>},
      {"Div", binary<ScalarOp::div>},
      {"Equal", lower_equal},
      {"Erf", lower_erf},
      {"Exp", unary<ScalarOp::exp>},
      {"Expm1", unary<ScalarOp::expm1>},
      {"Floor", unary<ScalarOp::floor>},
      {"Greater", swapped<ScalarOp::less>},
      {"GreaterOrEqual", swapped<ScalarOp::less_equal>},
      {"IsInf", lower_is_inf},
      {"IsNaN", formula<is_nan>},
      {"Less", binary<ScalarOp::less>},
      {"LessOrEqual", binary<ScalarOp::less_equal>},
      {"Log", unary<ScalarOp::log>},
      {"Log1p", unary<ScalarOp::log1p>},
      {"Max", variadic<ScalarOp::max>},
      {"Mean", lower_mean},
      {"Min", variadic<ScalarOp::min>},
      {"Mod", lower_mod},
      {"Mul", binary<ScalarOp::mul>},
      {"Neg", unary<ScalarOp::neg>},
      {"Not", unary<ScalarOp::bit_not>},
      {"Or", binary<ScalarOp::bit_or>},
      {"Pow", lower_pow},
      {"Reciprocal", lower_reciprocal},
      {"Round", unary<ScalarOp::round>},
      {"Sign", formula<sign>},
      {"Sin", unary<ScalarOp::sin>},
      {"Sinh", formula<sinh>},
      {"Sqrt", unary<ScalarOp::sqrt>},
      {"Sub", binary<ScalarOp::sub>},
      {"Sum", variadic<ScalarOp::add>},
      {"Tan", formula<tan>},
      {"Where", lower_where, Halves::kept},
      {"Xor", binary<ScalarOp::bit_xor>},
  };
}

}  // namespace hardtack::onnx
