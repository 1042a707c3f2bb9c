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

}  // namespace

OperatorTable elementwise_operators() {
  return {
      {"assign", "assign", lower_assign},
      {"dropout", "dropout", lower_dropout, "X Seed p"},
      {"elementwise_add", "add add_", lower_binary<ScalarOp::add>, "X Y"},
      {"elementwise_mul", "multiply multiply_", lower_binary<ScalarOp::mul>, "X Y"},
      {"scale", "scale scale_", lower_scale, "X ScaleTensor"},
  };
}

}  // namespace hardtack::paddle
