// The ONNX operators that we have. Each family is one file in operators/, with its own table, and
// operators.cpp lists the families.
#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "import/onnx/node_view.h"

namespace hardtack::onnx {

namespace domain {
inline constexpr std::string_view standard;
inline constexpr std::string_view ml = "ai.onnx.ml";
inline constexpr std::string_view preview = "ai.onnx.preview";
inline constexpr std::string_view training = "ai.onnx.preview.training";
inline constexpr std::string_view microsoft = "com.microsoft";
}  // namespace domain

/// What an operator does with float16, bfloat16 and narrow data.
enum class Halves : std::uint8_t {
  /// It sees float32 instead, and its float32 results are narrowed again.
  widened,
  /// It only moves or converts data, and sees the inputs as they are.
  kept,
};

template <typename Results>
using Lowering = Results (*)(Builder& b, NodeView& node);

struct Operator {
  std::string_view name;
  /// Writes the node in primitives, and gives a value for each output that the node lists.
  std::variant<Lowering<Values>, Lowering<Items>> lower;
  Halves halves = Halves::widened;
  std::string_view domain = domain::standard;
};

using OperatorTable = std::vector<Operator>;

/// The table of a family whose operators are not the standard ones.
OperatorTable in_domain(std::string_view domain, OperatorTable table);

/// Null if we lack it.
const Operator* find_operator(const NodeProto& node);

/// The version in which to read the operators of one of the domains above. Throws UserError if we
/// do not know that version.
int opset_of(std::string_view domain, const Opsets& opsets);

}  // namespace hardtack::onnx
