#include "import/onnx/operators/quantized_inputs.h"

#include "ops/arithmetic.h"
#include "ops/shapes.h"

namespace hardtack::onnx {

Value scale_input(Builder& b, NodeView& node, int position) {
  return b.cast(expect_float(node.input(position)), DType::f32);
}

Quantized quantized_input(Builder& b, NodeView& node, int first) {
  return {node.input(first), scale_input(b, node, first + 1), node.optional_input(first + 2)};
}

Quantized per_tensor(Builder& b, Quantized x) {
  if (x.scale) x.scale = to_scalar(b, x.scale);
  if (x.zero_point) x.zero_point = to_scalar(b, x.zero_point);
  return x;
}

Quantization result_quantization(Builder& b, NodeView& node, int first, DType fallback) {
  const Value scale = to_scalar(b, scale_input(b, node, first));
  const Value zero_point = node.optional_input(first + 1);
  if (!zero_point) return {fallback, scale};
  return {zero_point.dtype(), scale, to_scalar(b, zero_point)};
}

}  // namespace hardtack::onnx
