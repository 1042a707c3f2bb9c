#include "import/onnx/operators.h"

#include <algorithm>
#include <map>

namespace hardtack::onnx {

OperatorTable activation_operators();
OperatorTable attention_operators();
OperatorTable constant_operators();
OperatorTable control_flow_operators();
OperatorTable elementwise_operators();
OperatorTable feature_operators();
OperatorTable fused_attention_operators();
OperatorTable fused_layer_operators();
OperatorTable indexing_operators();
OperatorTable linear_model_operators();
OperatorTable matrix_operators();
OperatorTable microsoft_block_operators();
OperatorTable microsoft_quantized_operators();
OperatorTable ngram_operators();
OperatorTable normalization_operators();
OperatorTable packing_operators();
OperatorTable quantization_operators();
OperatorTable random_operators();
OperatorTable recurrent_operators();
OperatorTable reduction_operators();
OperatorTable resize_operators();
OperatorTable sampling_operators();
OperatorTable selection_operators();
OperatorTable sequence_operators();
OperatorTable shape_operators();
OperatorTable signal_operators();
OperatorTable slicing_operators();
OperatorTable training_operators();
OperatorTable tree_operators();
OperatorTable window_operators();

namespace {

// clang-format off
constexpr OperatorTable (*families[])() = {
    activation_operators,
    attention_operators,
    constant_operators,
    control_flow_operators,
    elementwise_operators,
    feature_operators,
    fused_attention_operators,
    fused_layer_operators,
    indexing_operators,
    linear_model_operators,
    matrix_operators,
    microsoft_block_operators,
    microsoft_quantized_operators,
    ngram_operators,
    normalization_operators,
    packing_operators,
    quantization_operators,
    random_operators,
    recurrent_operators,
    reduction_operators,
    resize_operators,
    sampling_operators,
    selection_operators,
    sequence_operators,
    shape_operators,
    signal_operators,
    slicing_operators,
    training_operators,
    tree_operators,
    window_operators,
};
// clang-format on

struct Versions {
  std::string_view domain;
  int oldest;
  int newest;
};

constexpr Versions known_versions[] = {
    {domain::standard, 1, 29}, {domain::ml, 1, 5},        {domain::preview, 1, 1},
    {domain::training, 1, 1},  {domain::microsoft, 1, 1},
};

/// By domain and name.
using Operators = std::map<std::pair<std::string_view, std::string_view>, Operator>;

Operators join_families() {
  Operators operators;
  for (const auto family : families) {
    for (const Operator& row : family()) {
      const bool is_new = operators.emplace(std::pair(row.domain, row.name), row).second;
      HT_ASSERT(is_new);
    }
  }
  return operators;
}

}  // namespace

OperatorTable in_domain(std::string_view domain, OperatorTable table) {
  for (Operator& row : table) row.domain = domain;
  return table;
}

const Operator* find_operator(const NodeProto& node) {
  static const Operators operators = join_families();
  const auto found = operators.find({node.domain, node.op_type});
  return found == operators.end() ? nullptr : &found->second;
}

int opset_of(std::string_view domain, const Opsets& opsets) {
  const Versions* known = std::ranges::find(known_versions, domain, &Versions::domain);
  HT_ASSERT(known != std::end(known_versions));
  const auto imported = opsets.find(domain);
  if (imported == opsets.end()) {
    // Optimisers leave out the import of a domain that has only ever had one version.
    if (known->oldest == known->newest) return known->newest;
    throw UserError("the model does not say which opset its {} operators are from",
                    domain.empty() ? "standard" : domain)
        .with_hint("add the domain \"{}\" to its opset_import", domain);
  }
  const std::int64_t version = imported->second;
  if (version < known->oldest || version > known->newest) {
    throw UserError("the model uses opset {}{}{}, and hardtack knows opsets {} to {}", version,
                    domain.empty() ? "" : " of ", domain, known->oldest, known->newest)
        .with_hint("export it with one of those, or convert it with onnx.version_converter");
  }
  return static_cast<int>(version);
}

}  // namespace hardtack::onnx
