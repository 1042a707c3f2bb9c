#include "ops/activations.h"

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

template <Value (*function)(Builder&, Value)>
Values plain(Builder& b, NodeView& node) {
  return {function(b, node.input(0))};
}

/// For the activations whose one attribute is "alpha", which is 1 unless it is given.
template <Value (*function)(Builder&, Value, double)>
Values with_alpha(Builder& b, NodeView& node) {
  return {function(b, node.input(0), node.real("alpha", 1))};
}

template <ScalarOp function>
Values primitive(Builder& b, NodeView& node) {
  return {b.apply(function, {node.input(0)})};
}

/// The first input, activated, scales the second.
template <Values (*activation)(Builder&, NodeView&)>
Values gated(Builder& b, NodeView& node) {
  const Value gate = activation(b, node)[0];
  const Value linear = expect_rank(node.input(1), gate.rank(), "the second input");
  return {b.mul(gate, b.expect_shape(linear, gate.shape(), "the inputs differ in shape"))};
}

Values lower_clip(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const auto bound = [&](std::string_view name, int position) {
    if (node.opset() < 11) return node.has(name) ? b.like(x, node.real(name)) : Value{};
    const Value given = node.optional_input(position);
    return given ? to_scalar(b, given) : given;
  };
  const Value low = bound("min", 1);
  return {clip(b, x, low, bound("max", 2))};
}

Values lower_gelu(Builder& b, NodeView& node) {
  const bool uses_tanh = node.choice<bool>("approximate", {{"none", false}, {"tanh", true}});
  return {gelu(b, node.input(0), uses_tanh)};
}

Values lower_hard_sigmoid(Builder& b, NodeView& node) {
  return {hard_sigmoid(b, node.input(0), node.real("alpha", 0.2F), node.real("beta", 0.5F))};
}

Values lower_leaky_relu(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  return {leaky_relu(b, x, b.like(x, node.real("alpha", 0.01F)))};
}

Values lower_prelu(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const Value slope = node.input(1);
  // Before opset 7, a vector has a slope for each channel.
  const bool is_per_channel = node.opset() < 7 && slope.rank() == 1 && x.rank() > 2;
  return {leaky_relu(b, x, is_per_channel ? along_axis(b, slope, 1, x.rank()) : slope)};
}

Values lower_selu(Builder& b, NodeView& node) {
  const Value curve = elu(b, node.input(0), node.real("alpha", 1.67326319F));
  return {scale(b, curve, node.real("gamma", 1.05070102F))};
}

Values lower_shrink(Builder& b, NodeView& node) {
  return {shrink(b, node.input(0), node.real("lambd", 0.5F), node.real("bias", 0))};
}

}  // namespace

OperatorTable activation_operators() {
  return {
      {"Celu", with_alpha<celu>},
      {"Clip", lower_clip},
      {"Elu", with_alpha<elu>},
      {"GeGLU", gated<lower_gelu>},
      {"Gelu", lower_gelu},
      {"HardSigmoid", lower_hard_sigmoid},
      {"HardSwish", plain<hard_swish>},
      {"LeakyRelu", lower_leaky_relu},
      {"Mish", plain<mish>},
      {"PRelu", lower_prelu},
      {"Relu", plain<relu>},
      {"Selu", lower_selu},
      {"Shrink", lower_shrink},
      {"Sigmoid", primitive<ScalarOp::sigmoid>},
      {"Softplus", plain<softplus>},
      {"Softsign", plain<softsign>},
      {"SwiGLU", gated<with_alpha<swish>>},
      {"Swish", with_alpha<swish>},
      {"Tanh", primitive<ScalarOp::tanh>},
      {"ThresholdedRelu", with_alpha<thresholded_relu>},
  };
}

}  // namespace hardtack::onnx
