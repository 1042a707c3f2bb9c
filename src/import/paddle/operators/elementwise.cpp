#include "import/paddle/operators.h"
#include "ops/arithmetic.h"
#include "ops/lists.h"

namespace hardtack::paddle {
namespace {

/// X and Y, ready to broadcast as in NumPy. A legacy `axis` other than -1 says where among the axes
/// of the one those of the other begin.
Values aligned_operands(Builder& b, NodeView& node) {
  Values operands = {node.input("X"), node.input("Y")};
  const std::int64_t axis = node.integer("axis", -1);
  const int rank = std::max(operands[0].rank(), operands[1].rank());
  for (Value& operand : operands) {
    if (axis == -1 || operand.rank() == rank) continue;
    if (axis < 0 || axis > rank - operand.rank()) {
      throw UserError("{} does not fit into {} axes from axis {} on", operand.type(), rank, axis);
    }
    operand = b.reshape(operand, joined(operand.shape(), Shape(rank - axis - operand.rank(), 1)));
  }
  return operands;
}

template <ScalarOp function>
Values lower_binary(Builder& b, NodeView& node) {
  return {b.apply(function, aligned_operands(b, node))};
}

Values lower_scale(Builder& b, NodeView& node) {
  const Value x = node.input();
  const Value factor = node.scalar({"ScaleTensor", "scale"}, x.dtype(), 1);
  const Value bias = node.scalar("bias", x.dtype(), 0);
  const auto scaled = [&](Value y) { return known_splat(factor) == 1.0 ? y : b.mul(y, factor); };
  const auto shifted = [&](Value y) { return known_splat(bias) == 0.0 ? y : b.add(y, bias); };
  return {node.flag("bias_after_scale", true) ? shifted(scaled(x)) : scaled(shifted(x))};
}

Values lower_dropout(Builder& b, NodeView& node) {
  node.ignore({"Seed", "seed", "fix_seed"});
  const double share = node.real({"dropout_prob", "p"}, 0.5);
  if (!node.flag("is_test") && share != 0) {
    throw UserError("it drops elements at random, as in training")
        .with_hint("call eval() on the model before it is saved");
  }
  const bool shrinks = node.choice<bool>(
      {"dropout_implementation", "mode"},
      {{"downgrade_in_infer", true}, {"downscale_in_infer", true}, {"upscale_in_train", false}});
  return {shrinks ? scale(b, expect_float(node.input()), 1 - share) : node.input()};
}

Values lower_assign(Builder&, NodeView& node) { return {node.input()}; }

template <Value (*function)(Builder&, Value, Value)>
Values lower_pair(Builder& b, NodeView& node) {
  const Values operands = aligned_operands(b, node);
  return {function(b, operands[0], operands[1])};
}

template <ScalarOp function>
Value logical(Builder& b, Value x, Value y) {
  return b.apply(function, {b.cast(x, DType::boolean), b.cast(y, DType::boolean)});
}

template <ScalarOp function>
Value swapped(Builder& b, Value x, Value y) {
  return b.apply(function, {y, x});
}

Value equal(Builder& b, Value x, Value y) {
  if (x.dtype() != DType::boolean) return b.equal(x, y);
  return logical_not(b, b.apply(ScalarOp::bit_xor, {x, y}));
}

Value not_equal(Builder& b, Value x, Value y) { return logical_not(b, equal(b, x, y)); }

Value floor_divide(Builder& b, Value x, Value y) {
  const Value quotient = b.div(b.sub(x, floor_mod(b, x, y)), y);
  return is_float(x.dtype()) ? b.apply(ScalarOp::round, {quotient}) : quotient;
}

Values lower_where(Builder& b, NodeView& node) {
  return {b.select(node.input("Condition"), node.input("X"), node.input("Y"))};
}

Values lower_add_n(Builder& b, NodeView& node) {
  Value sum;
  for (const Value term : node.inputs()) sum = sum ? b.add(sum, term) : term;
  return {sum};
}

}  // namespace

OperatorTable elementwise_operators() {
  return {
      {"assign", "assign", lower_assign},
      {"bitwise_and", "bitwise_and", lower_binary<ScalarOp::bit_and>, "X Y"},
      {"bitwise_or", "bitwise_or", lower_binary<ScalarOp::bit_or>, "X Y"},
      {"bitwise_xor", "bitwise_xor", lower_binary<ScalarOp::bit_xor>, "X Y"},
      {"dropout", "dropout", lower_dropout, "X Seed p"},
      {"elementwise_add", "add add_", lower_binary<ScalarOp::add>, "X Y"},
      {"elementwise_div", "divide divide_", lower_binary<ScalarOp::div>, "X Y"},
      {"elementwise_floordiv", "floor_divide", lower_pair<floor_divide>, "X Y"},
      {"elementwise_max", "maximum", lower_binary<ScalarOp::max>, "X Y"},
      {"elementwise_min", "minimum", lower_binary<ScalarOp::min>, "X Y"},
      {"elementwise_mod", "remainder", lower_pair<floor_mod>, "X Y"},
      {"elementwise_mul", "multiply multiply_", lower_binary<ScalarOp::mul>, "X Y"},
      {"elementwise_pow", "elementwise_pow", lower_pair<power>, "X Y"},
      {"elementwise_sub", "subtract subtract_", lower_binary<ScalarOp::sub>, "X Y"},
      {"equal", "equal", lower_pair<equal>, "X Y"},
      {"greater_equal", "greater_equal", lower_pair<swapped<ScalarOp::less_equal>>, "X Y"},
      {"greater_than", "greater_than", lower_pair<swapped<ScalarOp::less>>, "X Y"},
      {"less_equal", "less_equal", lower_binary<ScalarOp::less_equal>, "X Y"},
      {"less_than", "less_than", lower_binary<ScalarOp::less>, "X Y"},
      {"logical_and", "logical_and", lower_pair<logical<ScalarOp::bit_and>>, "X Y"},
      {"logical_or", "logical_or", lower_pair<logical<ScalarOp::bit_or>>, "X Y"},
      {"logical_xor", "logical_xor", lower_pair<logical<ScalarOp::bit_xor>>, "X Y"},
      {"not_equal", "not_equal", lower_pair<not_equal>, "X Y"},
      {"scale", "scale scale_", lower_scale, "X ScaleTensor"},
      {"sum", "add_n", lower_add_n},
      {"where", "where", lower_where, "Condition X Y"},
  };
}

}  // namespace hardtack::paddle
