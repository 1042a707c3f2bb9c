#include "ops/activations.h"

#include "import/paddle/operators.h"
#include "import/paddle/operators/layout.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/normalization.h"
#include "ops/shapes.h"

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

Values lower_log_softmax(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input());
  return {log_softmax(b, x, {node.axis("axis", x.rank(), -1)})};
}

Values lower_relu6(Builder& b, NodeView& node) {
  const Value x = node.input();
  return {clip(b, x, b.like(x, 0), b.like(x, node.real("threshold", 6)))};
}

Values lower_hard_tanh(Builder& b, NodeView& node) {
  const Value x = node.input();
  const Value low = b.like(x, node.real("t_min", 0));
  return {clip(b, x, low, b.like(x, node.real("t_max", 24)))};
}

Values lower_leaky_relu(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input());
  return {leaky_relu(b, x, b.like(x, node.real({"alpha", "negative_slope"}, 0.02)))};
}

Values lower_prelu(Builder& b, NodeView& node) {
  enum class Sharing : std::uint8_t { all, channel, element };
  const auto sharing = node.choice<Sharing>(
      "mode",
      {{"all", Sharing::all}, {"channel", Sharing::channel}, {"element", Sharing::element}});
  const Layout layout(node);
  const Value x = expect_float(node.input());
  const Value slopes = node.input("Alpha");
  if (sharing == Sharing::all) return {leaky_relu(b, x, to_scalar(b, slopes))};
  const Value first = layout.to_channels_first(b, x);
  if (sharing == Sharing::element) {
    return {leaky_relu(b, x, b.reshape(slopes, sub_shape(x.shape(), 1, x.rank())))};
  }
  const Value slope = per_channel(b, b.reshape(slopes, {first.dim(1)}), first);
  return {layout.restore(b, leaky_relu(b, first, slope))};
}

Values lower_thresholded_relu(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input());
  const Value passes = b.less(b.like(x, node.real("threshold", 1)), x);
  return {b.select(passes, x, b.like(x, node.real("value", 0)))};
}

template <Value (*function)(Builder&, Value, double)>
Values with_alpha(Builder& b, NodeView& node) {
  return {function(b, node.input(), node.real("alpha", 1))};
}

Values lower_selu(Builder& b, NodeView& node) {
  const Value curve = elu(b, node.input(), node.real("alpha"));
  return {scale(b, curve, node.real("scale"))};
}

Values lower_gelu(Builder& b, NodeView& node) {
  return {gelu(b, node.input(), node.flag("approximate"))};
}

/// Beyond the threshold, Paddle takes it to be x.
Value softplus_below(Builder& b, Value x, double beta, double threshold) {
  const Value steep = scale(b, expect_float(x), beta);
  return b.select(b.less(b.like(x, threshold), steep), x, scale(b, softplus(b, steep), 1 / beta));
}

Values lower_softplus(Builder& b, NodeView& node) {
  return {softplus_below(b, node.input(), node.real("beta", 1), node.real("threshold", 20))};
}

Values lower_mish(Builder& b, NodeView& node) {
  const Value x = node.input();
  const Value soft = softplus_below(b, x, 1, node.real({"threshold", "lambda"}, 20));
  return {b.mul(x, b.apply(ScalarOp::tanh, {soft}))};
}

Values lower_log_sigmoid(Builder& b, NodeView& node) {
  return {b.apply(ScalarOp::neg, {softplus(b, b.apply(ScalarOp::neg, {node.input()}))})};
}

Values lower_softsign(Builder& b, NodeView& node) { return {softsign(b, node.input())}; }

Values lower_hard_shrink(Builder& b, NodeView& node) {
  return {shrink(b, node.input(), node.real("threshold", 0.5), 0)};
}

Values lower_soft_shrink(Builder& b, NodeView& node) {
  const double threshold = node.real({"lambda", "threshold"}, 0.5);
  return {shrink(b, node.input(), threshold, threshold)};
}

Values lower_tanh_shrink(Builder& b, NodeView& node) {
  return {b.sub(node.input(), b.apply(ScalarOp::tanh, {node.input()}))};
}

}  // namespace

OperatorTable activation_operators() {
  return {
      {"brelu", "hardtanh", lower_hard_tanh},
      {"celu", "celu", with_alpha<celu>},
      {"elu", "elu", with_alpha<elu>},
      {"gelu", "gelu", lower_gelu},
      {"hard_shrink", "hardshrink", lower_hard_shrink},
      {"hard_sigmoid", "hardsigmoid", lower_hard_sigmoid},
      {"hard_swish", "hardswish", lower_hard_swish},
      {"leaky_relu", "leaky_relu leaky_relu_", lower_leaky_relu},
      {"log_softmax", "log_softmax", lower_log_softmax},
      {"logsigmoid", "logsigmoid", lower_log_sigmoid},
      {"mish", "mish", lower_mish},
      {"prelu", "prelu", lower_prelu, "X Alpha"},
      {"relu", "relu relu_", lower_relu},
      {"relu6", "relu6", lower_relu6},
      {"selu", "selu", lower_selu},
      {"sigmoid", "sigmoid sigmoid_", lower_sigmoid},
      {"silu", "silu", lower_swish},
      {"softmax", "softmax softmax_", lower_softmax},
      {"softplus", "softplus", lower_softplus},
      {"softshrink", "softshrink", lower_soft_shrink},
      {"softsign", "softsign", lower_softsign},
      {"swish", "swish", lower_swish},
      {"tanh_shrink", "tanh_shrink", lower_tanh_shrink},
      {"thresholded_relu", "thresholded_relu", lower_thresholded_relu},
  };
}

}  // namespace hardtack::paddle
