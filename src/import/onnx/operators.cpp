#include "import/onnx/operators.h"

#include <map>

namespace hardtack::onnx {
namespace {

constexpr OperatorTable (*families[])() = {
    activation_operators, constant_operators,  control_flow_operators,  elementwise_operators,
    indexing_operators,   matrix_operators,    normalization_operators, quantization_operators,
    random_operators,     recurrent_operators, reduction_operators,     resize_operators,
    selection_operators,  shape_operators,     slicing_operators,       window_operators,
};

std::map<std::string_view, Operator> join_families() {
  std::map<std::string_view, Operator> operators;
  for (const auto family : families) {
    for (const Operator& row : family()) {
      const bool is_new = operators.emplace(row.name, row).second;
      HT_ASSERT(is_new);
    }
  }
  return operators;
}

}  // namespace

const Operator* find_operator(const NodeProto& node) {
  static const std::map<std::string_view, Operator> operators = join_families();
  if (!node.domain.empty()) return nullptr;
  const auto found = operators.find(node.op_type);
  return found == operators.end() ? nullptr : &found->second;
}

}  // namespace hardtack::onnx
