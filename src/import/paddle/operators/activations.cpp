#include "ops/activations.h"

#include "import/paddle/operators.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"

namespace hardtack::paddle {
namespace {

Values lower_relu(Builder& b, NodeView& node) { return {relu(b, node.input())}; }

Values lower_sigmoid(Builder& b, NodeView& node) {
  return {b.apply(ScalarOp::sigmoid, {node.input()})};
}

Values lower_hard_swish(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input());
  const double offset = node.real("offset", 3);
  const double threshold = node.real("threshold", 6);
  const double divisor = node.real("scale", 6);
  if (offset == 3 && threshold == 6 && divisor == 6) return {hard_swish(b, x)};
  const Value gate = clip(b, b.add(x, b.like(x, offset)), b.like(x, 0), b.like(x, threshold));
  return {b.div(b.mul(x, gate), b.like(x, divisor))};
}

Values lower_hard_sigmoid(Builder& b, NodeView& node) {
  return {hard_sigmoid(b, node.input(), node.real("slope", 0.2), node.real("offset", 0.5))};
}

Values lower_swish(Builder& b, NodeView& node) {
  return {swish(b, node.input(), node.real("beta", 1))};
}

Values lower_softmax(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input());
  node.ignore("data_format");
  if (x.rank() > 0) return {softmax(b, x, {node.axis("axis", x.rank(), -1)})};
  return {b.reshape(softmax(b, b.reshape(x, {1}), {node.axis("axis", 1, -1)}), {})};
}

}  // namespace

OperatorTable activation_operators() {
  return {
      {"hard_sigmoid", "hardsigmoid", lower_hard_sigmoid},
      {"hard_swish", "hardswish", lower_hard_swish},
      {"relu", "relu relu_", lower_relu},
      {"sigmoid", "sigmoid sigmoid_", lower_sigmoid},
      {"softmax", "softmax softmax_", lower_softmax},
      {"swish", "swish", lower_swish},
  };
}

}  // namespace hardtack::paddle
