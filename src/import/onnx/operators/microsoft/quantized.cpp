// The operators that ONNX Runtime's quantiser writes for 8-bit activations.
#include "import/onnx/operators.h"
#include "import/onnx/operators/quantized_inputs.h"
#include "import/onnx/operators/sliding.h"
#include "ops/activations.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/matrices.h"
#include "ops/quantized_products.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// What the three inputs from `first` on stand for.
Value real_input(Builder& b, NodeView& node, int first) {
  return dequantize(b, per_tensor(b, quantized_input(b, node, first)));
}

/// `y`, quantised by the two inputs from `first` on.
Values quantized_result(Builder& b, NodeView& node, Value y, int first) {
  return {quantize(b, y, result_quantization(b, node, first, node.input(0).dtype()))};
}

template <ScalarOp function>
Values binary(Builder& b, NodeView& node) {
  const Value y = b.apply(function, {real_input(b, node, 0), real_input(b, node, 3)});
  return quantized_result(b, node, y, 6);
}

Values lower_sigmoid(Builder& b, NodeView& node) {
  return quantized_result(b, node, b.apply(ScalarOp::sigmoid, {real_input(b, node, 0)}), 3);
}

Values lower_leaky_relu(Builder& b, NodeView& node) {
  const Value x = real_input(b, node, 0);
  return quantized_result(b, node, leaky_relu(b, x, b.like(x, node.real("alpha", 0.01F))), 3);
}

Values lower_softmax(Builder& b, NodeView& node) {
  const Value x = real_input(b, node, 0);
  const bool is_legacy = node.integer("opset") < 13;
  const int axis = node.axis(x.rank(), is_legacy ? 1 : -1);
  return quantized_result(b, node, softmax(b, x, axis_range(axis, is_legacy ? x.rank() : axis + 1)),
                          3);
}

Values lower_where(Builder& b, NodeView& node) {
  const Value y = b.select(node.input(0), real_input(b, node, 1), real_input(b, node, 4));
  return {quantize(b, y, result_quantization(b, node, 7, node.input(1).dtype()))};
}

Values lower_concat(Builder& b, NodeView& node) {
  const Value first_part = node.input(2);
  const Quantization to = result_quantization(b, node, 0, first_part.dtype());
  Values parts;
  for (int first = 2; first < std::ssize(node.proto().inputs); first += 3) {
    parts.push_back(quantize(b, real_input(b, node, first), to));
  }
  return {b.concat(parts, node.axis(first_part.rank()))};
}

int channel_axis(NodeView& node) {
  const int rank = expect_min_rank(node.input(0), 3, "the input").rank();
  return node.flag("channels_last") ? rank - 1 : 1;
}

Values lower_average_pool(Builder& b, NodeView& node) {
  const int channels = channel_axis(node);
  const Value x = b.move_axis(real_input(b, node, 0), channels, 1);
  const Value y = average_pool(b, x, pool_sliding(node), node.flag("count_include_pad"));
  return quantized_result(b, node, b.move_axis(y, 1, channels), 3);
}

Values lower_global_average_pool(Builder& b, NodeView& node) {
  const Quantized x = per_tensor(b, quantized_input(b, node, 0));
  Axes space = axis_range(1, x.values.rank());
  std::erase(space, channel_axis(node));
  Dim cells = 1;
  for (const int axis : space) cells *= x.values.dim(axis);
  Quantization to = result_quantization(b, node, 3, x.values.dtype());
  to.scale = b.mul(to.scale, dim_as(b, cells, DType::f32));
  const Value sums = reduce_sum(b, remove_zero_point(b, x.values, x.zero_point), space);
  return {requantize(b, {sums, x.scale}, to)};
}

Values lower_gemm(Builder& b, NodeView& node) {
  Quantized left = per_tensor(b, quantized_input(b, node, 0));
  Quantized right = quantized_input(b, node, 3);
  expect_rank(left.values, 2, "A");
  expect_rank(right.values, 2, "B");
  if (node.flag("transA")) left.values = transpose_matrices(b, left.values);
  if (node.flag("transB")) right.values = transpose_matrices(b, right.values);
  left.scale = scale(b, left.scale, node.real("alpha", 1));
  Quantized sums = quantized_product(b, left, right);
  if (const Value addend = node.optional_input(6)) {
    sums.values = b.add(sums.values, b.broadcast_to(addend, sums.values.shape()));
  }
  if (!node.optional_input(7)) return {dequantize(b, sums)};
  return {requantize(b, sums, result_quantization(b, node, 7, left.values.dtype()))};
}

Values real_product(Builder& b, const Quantized& left, const Quantized& right, Value bias) {
  const Value y = dequantize(b, quantized_product(b, left, right));
  return {bias ? b.add(y, b.broadcast_to(bias, y.shape())) : y};
}

Values lower_matmul_integer_to_float(Builder& b, NodeView& node) {
  return real_product(b, {node.input(0), scale_input(b, node, 2), node.optional_input(4)},
                      {node.input(1), scale_input(b, node, 3), node.optional_input(5)},
                      node.optional_input(6));
}

Values lower_dynamic_quantize_matmul(Builder& b, NodeView& node) {
  const Quantized left = quantize_by_range(b, node.input(0));
  return real_product(b, left, quantized_input(b, node, 1), node.optional_input(4));
}

}  // namespace

OperatorTable microsoft_quantized_operators() {
  const OperatorTable table = {
      {"DynamicQuantizeMatMul", lower_dynamic_quantize_matmul},
      {"MatMulIntegerToFloat", lower_matmul_integer_to_float},
      {"QGemm", lower_gemm},
      {"QLinearAdd", binary<ScalarOp::add>},
      {"QLinearAveragePool", lower_average_pool},
      {"QLinearConcat", lower_concat},
      {"QLinearGlobalAveragePool", lower_global_average_pool},
      {"QLinearLeakyRelu", lower_leaky_relu},
      {"QLinearMul", binary<ScalarOp::mul>},
      {"QLinearSigmoid", lower_sigmoid},
      {"QLinearSoftmax", lower_softmax},
      {"QLinearWhere", lower_where},
  };
  return in_domain(domain::microsoft, table);
}

}  // namespace hardtack::onnx
