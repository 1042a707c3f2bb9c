// The scales and zero points among a node's inputs. Scales come back as f32.
#pragma once

#include "import/onnx/node_view.h"
#include "ops/quantization.h"

namespace hardtack::onnx {

Value scale_input(Builder& b, NodeView& node, int position);

/// Three inputs from `first` on: the values, their scale and, if it is given, their zero point.
Quantized quantized_input(Builder& b, NodeView& node, int first);

/// Makes scalars of a scale and a zero point that must be the same for the whole tensor.
Quantized per_tensor(Builder& b, Quantized x);

/// Two scalar inputs from `first` on: the result's scale and zero point. Without the second, the
/// result has the type `fallback`.
Quantization result_quantization(Builder& b, NodeView& node, int first, DType fallback);

}  // namespace hardtack::onnx
