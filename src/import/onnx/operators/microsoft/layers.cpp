// Layers that ONNX Runtime's optimiser joins into one node.
#include <functional>

#include "import/onnx/operators.h"
#include "ops/activations.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/indexing.h"
#include "ops/matrices.h"
#include "ops/normalization.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

constexpr float bert_epsilon = 1e-12F;

/// `addend` may be empty.
Value plus(Builder& b, Value x, Value addend) {
  return addend ? b.add(x, b.broadcast_to(addend, x.shape())) : x;
}

Values lower_gelu(Builder& b, NodeView& node) { return {gelu(b, node.input(0), false)}; }

Values lower_bias_gelu(Builder& b, NodeView& node) {
  return {gelu(b, plus(b, node.input(0), node.input(1)), false)};
}

Values lower_fast_gelu(Builder& b, NodeView& node) {
  return {gelu(b, plus(b, node.input(0), node.optional_input(1)), true)};
}

Values lower_quick_gelu(Builder& b, NodeView& node) {
  return {swish(b, node.input(0), node.real("alpha", 1.702F))};
}

Value inverse_deviation(Builder& b, Value x, Value centre, const Axes& axes, double epsilon) {
  const Value variance = b.add(variance_about(b, x, centre, axes), b.like(x, epsilon));
  return b.div(b.like(x, 1), b.apply(ScalarOp::sqrt, {variance}));
}

/// The simplified form neither subtracts the mean nor adds a bias at the end.
template <bool is_simplified>
Values lower_skip_normalization(Builder& b, NodeView& node) {
  const Value x = expect_min_rank(expect_float(node.input(0)), 1, "the input");
  const Value sum = plus(b, plus(b, x, node.optional_input(is_simplified ? 3 : 4)), node.input(1));
  const Axes axes = {x.rank() - 1};
  const double epsilon = node.real("epsilon", bert_epsilon);
  const Value normal =
      is_simplified ? rms_normalize(b, sum, axes, epsilon) : normalize(b, sum, axes, epsilon);
  const Value y =
      scale_and_shift(b, normal, node.input(2), is_simplified ? Value{} : node.optional_input(3));

  const Value mean = reduce_mean(b, sum, axes);
  const Value centre = is_simplified ? b.full(x.dtype(), mean.shape(), 0) : mean;
  for (const int statistic : {1, 2}) node.set_output_type(statistic, DType::f32);
  return {y, centre, inverse_deviation(b, sum, centre, axes, epsilon), sum};
}

Values lower_simplified_normalization(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  const Axes axes = axis_range(node.axis(x.rank(), -1), x.rank());
  const double epsilon = node.real("epsilon", 1e-5F);
  const Value normal = b.cast(rms_normalize(b, x, axes, epsilon), node.input(1).dtype());
  node.set_output_type(0, node.stored_type(1));
  node.set_output_type(1, node.dtype("stash_type", DType::f32));
  return {scale_and_shift(b, normal, node.input(1), {}),
          inverse_deviation(b, x, b.like(x, 0), axes, epsilon)};
}

Values lower_embed_normalization(Builder& b, NodeView& node) {
  node.ignore({"mask_index_type"});
  const Value words = expect_rank(node.input(0), 2, "input_ids");
  const auto embed = [&](int table, Value ids) {
    return gather(b, expect_rank(node.input(table), 2, "a table of embeddings"), ids, 0);
  };
  const Value positions = node.optional_input(8);
  Value sum = plus(b, embed(2, words), embed(3, positions ? positions : b.iota(words.dim(1))));
  if (const Value segments = node.optional_input(1)) sum = plus(b, sum, embed(4, segments));

  const Value normal = normalize(b, sum, {2}, node.real("epsilon", bert_epsilon));
  Value lengths = b.full(DType::i32, {words.dim(0)}, 0);
  if (const Value mask = node.optional_input(7)) {
    const Value is_word = b.equal(expect_rank(mask, 2, "the mask"), b.like(mask, 1));
    lengths = b.squeeze(reduce_sum(b, b.cast(is_word, DType::i32), {1}), {1});
  }
  return {scale_and_shift(b, normal, node.input(5), node.optional_input(6)), lengths, sum};
}

Values lower_fused_matmul(Builder& b, NodeView& node) {
  const auto operand = [&](int position, std::string_view swaps_batch, std::string_view swaps) {
    Value x = node.input(position);
    if (node.flag(swaps_batch)) {
      x = b.move_axis(expect_min_rank(x, 3, "a batch of matrices"), 0, x.rank() - 2);
    }
    return node.flag(swaps) && x.rank() > 1 ? transpose_matrices(b, x) : x;
  };
  const Value left = operand(0, "transBatchA", "transA");
  const Value right = operand(1, "transBatchB", "transB");
  return {scale(b, matrix_product(b, left, right), node.real("alpha", 1))};
}

/// Applies the attribute "activation". `parameter` gives its first or its second parameter.
Value activate(Builder& b, NodeView& node, Value x, const std::function<double(int)>& parameter) {
  const std::string_view name = node.text("activation", "");
  if (name.empty()) return x;
  if (name == "Relu") return relu(b, x);
  if (name == "Sigmoid") return b.apply(ScalarOp::sigmoid, {x});
  if (name == "Tanh") return b.apply(ScalarOp::tanh, {x});
  if (name == "Softplus") return softplus(b, x);
  if (name == "Softsign") return softsign(b, x);
  if (name == "HardSwish") return hard_swish(b, x);
  if (name == "LeakyRelu") return leaky_relu(b, x, b.like(x, parameter(0)));
  if (name == "ThresholdedRelu") return thresholded_relu(b, x, parameter(0));
  if (name == "Elu") return elu(b, x, parameter(0));
  if (name == "Selu") return scale(b, elu(b, x, parameter(0)), parameter(1));
  if (name == "HardSigmoid") return hard_sigmoid(b, x, parameter(0), parameter(1));
  if (name == "Clip") return clip(b, x, b.like(x, parameter(0)), b.like(x, parameter(1)));
  throw UserError("the activation '{}' is not supported", name)
      .with_hint("compile the model as it was before ONNX Runtime optimised it");
}

/// What the standard operator of this name makes of the node's attributes and first inputs.
Value as_standard(Builder& b, NodeView& node, std::string_view name) {
  return std::get<Lowering<Values>>(find_operator({.op_type = name})->lower)(b, node)[0];
}

Values lower_fused_gemm(Builder& b, NodeView& node) {
  const auto parameter = [&](int position) {
    if (position == 0) return node.real("activation_alpha");
    return node.real(node.has("activation_gamma") ? "activation_gamma" : "activation_beta");
  };
  node.ignore({"activation_alpha", "activation_beta", "activation_gamma"});
  return {activate(b, node, as_standard(b, node, "Gemm"), parameter)};
}

Values lower_fused_conv(Builder& b, NodeView& node) {
  const std::vector<double> parameters = node.reals("activation_params");
  const auto parameter = [&](int position) {
    if (position >= std::ssize(parameters)) throw UserError("activation_params is too short");
    return parameters[position];
  };
  const Value sum = plus(b, as_standard(b, node, "Conv"), node.optional_input(3));
  return {activate(b, node, sum, parameter)};
}

}  // namespace

OperatorTable fused_layer_operators() {
  const OperatorTable table = {
      {"BiasGelu", lower_bias_gelu},
      {"EmbedLayerNormalization", lower_embed_normalization},
      {"FastGelu", lower_fast_gelu},
      {"FusedConv", lower_fused_conv},
      {"FusedGemm", lower_fused_gemm},
      {"FusedMatMul", lower_fused_matmul},
      {"Gelu", lower_gelu},
      {"QuickGelu", lower_quick_gelu},
      {"SkipLayerNormalization", lower_skip_normalization<false>},
      {"SkipSimplifiedLayerNormalization", lower_skip_normalization<true>},
  };
  // ONNX Runtime keeps this one among the standard operators.
  return joined(in_domain(domain::microsoft, table),
                {{"SimplifiedLayerNormalization", lower_simplified_normalization}});
}

}  // namespace hardtack::onnx
