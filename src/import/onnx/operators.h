// The ONNX operators that we have. Each family is one file in operators/, with its own table.
#pragma once

#include <string_view>
#include <vector>

#include "import/onnx/node_view.h"

namespace hardtack::onnx {

inline constexpr int oldest_opset = 7;
inline constexpr int newest_opset = 29;

/// What an operator does with float16 and bfloat16 data.
enum class Halves : std::uint8_t {
  /// It sees float32 instead, and its float32 results are narrowed again.
  widened,
  /// It only moves or converts data, and sees the inputs as they are.
  kept,
};

struct Operator {
  std::string_view name;
  /// Writes the node in primitives, and gives a value for each output that the node lists.
  Values (*lower)(Builder& b, NodeView& node);
  Halves halves = Halves::widened;
};

using OperatorTable = std::vector<Operator>;

OperatorTable activation_operators();
OperatorTable constant_operators();
OperatorTable control_flow_operators();
OperatorTable elementwise_operators();
OperatorTable indexing_operators();
OperatorTable matrix_operators();
OperatorTable normalization_operators();
OperatorTable quantization_operators();
OperatorTable random_operators();
OperatorTable recurrent_operators();
OperatorTable reduction_operators();
OperatorTable resize_operators();
OperatorTable selection_operators();
OperatorTable shape_operators();
OperatorTable slicing_operators();
OperatorTable window_operators();

/// Null if we lack it.
const Operator* find_operator(const NodeProto& node);

}  // namespace hardtack::onnx
