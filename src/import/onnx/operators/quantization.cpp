// The standard quantised operators, and com.microsoft's earlier copies of them.
#include "import/onnx/operators.h"
#include "import/onnx/operators/quantized_inputs.h"
#include "import/onnx/operators/sliding.h"
#include "ops/arithmetic.h"
#include "ops/gguf.h"
#include "ops/quantized_products.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// A scale or a zero point of the whole tensor, of each slice along an axis, or of each block
/// along it, ready to be broadcast against the first input.
Value parameter(Builder& b, NodeView& node, Value given) {
  const Value x = node.input(0);
  const std::int64_t listed_axis = node.integer("axis", 1);
  const std::int64_t block = node.integer("block_size", 0);
  if (!given) return given;
  const bool is_single = element_count(given.shape()) == Dim(1);
  if (is_single && (block == 0 || given.rank() < x.rank())) return to_scalar(b, given);
  const int axis = normalize_axis(listed_axis, x.rank());
  if (block == 0) {
    return along_axis(b, expect_rank(given, 1, "a scale or a zero point"), axis, x.rank());
  }
  given = b.expect_shape(given, shape_of_blocks(x.shape(), axis, block),
                         "there is not one scale and zero point for each block");
  return spread_over_blocks(b, given, axis, block, x.dim(axis));
}

DType division_type(NodeView& node) {
  DType type = node.opset() < 23 ? DType::f32 : node.input(1).dtype();
  type = node.dtype("precision", type);
  if (is_narrow(type)) return DType::f32;
  return is_float(type) ? type : DType::f64;
}

Values lower_quantize_linear(Builder& b, NodeView& node) {
  const Value zero_point = parameter(b, node, node.optional_input(2));
  const DType to = node.dtype("output_dtype", zero_point ? zero_point.dtype() : DType::u8);
  if (zero_point && zero_point.dtype() != to) {
    throw UserError("output_dtype is {}, but the zero point is {}", to, zero_point.dtype());
  }
  const DType real = division_type(node);
  const Value scale = parameter(b, node, b.cast(node.input(1), real));
  return {quantize(b, b.cast(node.input(0), real),
                   {to, scale, zero_point, node.flag("saturate", true)})};
}

Values lower_dequantize_linear(Builder& b, NodeView& node) {
  const DType scale_type = node.input(1).dtype();
  const DType to = node.dtype("output_dtype", is_narrow(scale_type) ? DType::f32 : scale_type);
  const Value scale = parameter(b, node, scale_input(b, node, 1));
  const Value zero_point = parameter(b, node, node.optional_input(2));
  return {b.cast(dequantize(b, {node.input(0), scale, zero_point}), to)};
}

Values lower_dequantize_packed(Builder& b, NodeView& node) {
  const Value y = decode_gguf(b, node.input(0), node.text("format"), node.integers("shape"));
  return {expect_float(b.cast(y, node.dtype("output_dtype", DType::f32)))};
}

Values lower_dynamic_quantize_linear(Builder& b, NodeView& node) {
  const Quantized y = quantize_by_range(b, node.input(0));
  return {y.values, y.scale, y.zero_point};
}

/// A vector of a left operand's scales or zero points has one for each row.
Quantized by_rows(Builder& b, Quantized x) {
  for (Value* parameter : {&x.scale, &x.zero_point}) {
    if (*parameter && parameter->rank() == 1) *parameter = b.unsqueeze(*parameter, {1});
  }
  return x;
}

Values lower_matmul_integer(Builder& b, NodeView& node) {
  const Quantized left = by_rows(b, {node.input(0), {}, node.optional_input(2)});
  return {quantized_product(b, left, {node.input(1), {}, node.optional_input(3)}).values};
}

Values lower_qlinear_matmul(Builder& b, NodeView& node) {
  const Quantized left = by_rows(b, quantized_input(b, node, 0));
  const Quantized sums = quantized_product(b, left, quantized_input(b, node, 3));
  return {requantize(b, sums, result_quantization(b, node, 6, left.values.dtype()))};
}

Quantized convolution(Builder& b, NodeView& node, const Quantized& x, Quantized weights) {
  weights.values = conv_weights(b, node, weights.values);
  return quantized_convolve(b, per_tensor(b, x), weights, conv_sliding(node, weights.values),
                            node.integer("group", 1));
}

Values lower_conv_integer(Builder& b, NodeView& node) {
  const Quantized x{node.input(0), {}, node.optional_input(2)};
  return {convolution(b, node, x, {node.input(1), {}, node.optional_input(3)}).values};
}

Value qlinear_conv(Builder& b, NodeView& node, const Quantized& x) {
  Quantized sums = convolution(b, node, x, quantized_input(b, node, 3));
  if (Value bias = node.optional_input(8)) {
    bias = b.expect_shape(bias, {sums.values.dim(1)}, "the bias does not fit the weights");
    sums.values = b.add(sums.values, along_axis(b, bias, 1, sums.values.rank()));
  }
  return requantize(b, sums, result_quantization(b, node, 6, x.values.dtype()));
}

Values lower_qlinear_conv(Builder& b, NodeView& node) {
  return {qlinear_conv(b, node, quantized_input(b, node, 0))};
}

Values lower_microsoft_qlinear_conv(Builder& b, NodeView& node) {
  Quantized x = quantized_input(b, node, 0);
  const int last = expect_min_rank(x.values, 3, "the input").rank() - 1;
  const int channels = node.flag("channels_last") ? last : 1;
  x.values = b.move_axis(x.values, channels, 1);
  return {b.move_axis(qlinear_conv(b, node, x), 1, channels)};
}

}  // namespace

OperatorTable quantization_operators() {
  return {
      {"ConvInteger", lower_conv_integer},
      {"DequantizeLinear", lower_dequantize_linear, Halves::kept},
      {"DequantizePacked", lower_dequantize_packed},
      {"DynamicQuantizeLinear", lower_dynamic_quantize_linear},
      {"MatMulInteger", lower_matmul_integer, Halves::kept},
      {"QLinearConv", lower_qlinear_conv},
      {"QLinearMatMul", lower_qlinear_matmul, Halves::kept},
      {"QuantizeLinear", lower_quantize_linear, Halves::kept},
      {"DequantizeLinear", lower_dequantize_linear, Halves::kept, domain::microsoft},
      {"QLinearConv", lower_microsoft_qlinear_conv, Halves::widened, domain::microsoft},
      {"QuantizeLinear", lower_quantize_linear, Halves::kept, domain::microsoft},
  };
}

}  // namespace hardtack::onnx
