#include "passes/quantize/layers.h"

#include <fmt/format.h>

#include <algorithm>

#include "passes/optimize.h"
#include "passes/rewrite.h"

namespace hardtack {
namespace {

// Smaller constants that are gathered from hold such things as thresholds and positions.
constexpr std::int64_t least_table_width = 16;
constexpr std::int64_t least_table_size = 1024;

std::int64_t count_of(Value constant) { return element_count(constant.shape()).value(); }

/// A product spreads its weights over its batch.
Value without_batch(Value weights) {
  const Value given = weights;
  while (weights.rank() > 2 && (weights.as<op::Broadcast>() || weights.as<op::Reshape>()))
    weights = weights.operand(0);
  const bool is_same_matrix =
      weights.rank() >= 2 && weights.dim(-2) == given.dim(-2) && weights.dim(-1) == given.dim(-1);
  return is_same_matrix && element_count(weights.shape()) == given.dim(-2) * given.dim(-1)
             ? weights
             : Value{};
}

std::optional<Layer> as_layer(const Node& node, const std::vector<bool>& constants) {
  const auto is_weights = [&](Value value) {
    return value && value.dtype() == DType::f32 && constants[value.node->id] && count_of(value) > 0;
  };
  if (constants[node.id] || node.results.size() != 1 || node.results[0].dtype != DType::f32)
    return std::nullopt;
  if (node.as<op::MatMul>()) {
    const Value weights = without_batch(node.operands[1]);
    if (is_weights(weights)) return Layer{Layer::Kind::product, &node, "", weights};
  } else if (node.as<op::Conv>()) {
    const Value weights = node.operands[1];
    if (is_weights(weights)) return Layer{Layer::Kind::convolution, &node, "", weights};
  } else if (const auto* gather = node.as<op::Gather>()) {
    const Value table = node.operands[0];
    if (gather->axis == 0 && table.rank() == 2 && is_weights(table) &&
        table.dim(1).value() >= least_table_width && count_of(table) >= least_table_size) {
      return Layer{Layer::Kind::table, &node, "", table};
    }
  }
  return std::nullopt;
}

/// A layer has also taken in the nodes that were folded into it, which people do not know it by.
std::string name_of_layer(const Node& node, std::size_t position) {
  const auto does_the_work = [](const auto& source) {
    const auto has = [&](const char* word) {
      return source->op_type.find(word) != std::string::npos;
    };
    return has("Conv") || has("conv") || has("MatMul") || has("Gemm") || has("matmul");
  };
  const auto found = std::ranges::find_if(node.origin, does_the_work);
  if (node.origin.empty()) return fmt::format("{}#{}", name_of(node.op), position);
  const SourceNode& source = found != node.origin.end() ? **found : *node.origin.front();
  return source.name.empty() ? fmt::format("{}#{}", source.op_type, position) : source.name;
}

}  // namespace

std::int64_t Layer::weight_count() const { return count_of(weights); }

double Layer::multiplications() const {
  if (kind == Kind::table) return 0;
  const Shape& result = node->results[0].shape;
  auto count = static_cast<double>(weight_count());
  for (std::size_t axis = 0; axis + 1 < result.size(); ++axis)
    count *= static_cast<double>(result[axis].typical());
  return count;
}

LayeredGraph::LayeredGraph(const Graph& imported)
    : graph_(optimize(imported, {.keeps_composite = [](const Node&) { return true; }})) {
  const std::vector<bool> constants = find_constants(graph_);
  for (const auto& node : graph_.nodes()) {
    std::optional<Layer> layer = as_layer(*node, constants);
    if (!layer) continue;
    layer->name = name_of_layer(*node, layers_.size());
    if (layer->kind != Layer::Kind::table) {
      const Value data = node->operands[0];
      layer->activation = std::ranges::find(activations_, data) - activations_.begin();
      if (layer->activation == activations_.size()) activations_.push_back(data);
    }
    layers_.push_back(std::move(*layer));
  }
}

}  // namespace hardtack
