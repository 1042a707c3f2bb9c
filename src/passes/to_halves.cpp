#include "passes/to_halves.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "eval/evaluate.h"
#include "ops/composites.h"
#include "passes/join_projections.h"
#include "passes/match.h"
#include "passes/optimize.h"
#include "passes/splice.h"

namespace hardtack {
namespace {

constexpr float largest_half = 65504;
constexpr float smallest_normal_half = 0x1p-14f;

/// These stay whole, so that nothing inside them is rounded. A group norm, which reads a reshape,
/// is better split.
bool stays_whole(const Node& node) {
  if (is_composite(node, composite_name::normalize)) return !node.operands[0].as<op::Reshape>();
  return is_composite(node, composite_name::attention) ||
         is_composite(node, composite_name::softmax) || is_composite(node, composite_name::gelu);
}

bool is_pointwise(const Node& node) {
  return node.as<op::Elementwise>() || is_composite(node, composite_name::gelu);
}

/// The operands that a node multiplies, which are its first. Attention's fourth is a mask.
Values factors_of(const Node& node) {
  int count = 0;
  if (node.as<op::MatMul>() || node.as<op::Conv>()) count = 2;
  if (is_composite(node, composite_name::attention)) count = 3;
  return {node.operands.begin(), node.operands.begin() + count};
}

/// Whether rounding leaves them finite, and as exact beside the largest as f16 can be.
bool fit_in_halves(const Tensor& weights) {
  float largest = 0;
  for (const float weight : weights.elements<float>()) {
    if (std::isfinite(weight)) largest = std::max(largest, std::abs(weight));
  }
  return largest == 0 || (largest >= smallest_normal_half && largest <= largest_half);
}

/// Decides which products take halves, and which values are held as halves.
class Choices {
 public:
  explicit Choices(const Graph& graph) : uses_(graph), is_constant_(find_constants(graph)) {
    for (const auto& node : graph.nodes()) find_activations(*node);
    std::for_each(graph.nodes().rbegin(), graph.nodes().rend(),
                  [this](const auto& node) { round_operands(*node); });
  }

  bool takes_halves(const Node& node) const { return products_.contains(&node); }
  bool is_rounded(Value value) const { return rounded_.contains(value); }

  /// Whether all its users get the rounded value, so that only that is in memory.
  bool is_only_half(Value value) const {
    return is_rounded(value) && is_activation(value) && !uses_.is_output(value);
  }

  /// Whether it only moves its operands, which are rounded instead: there the cast is an epilogue.
  bool moves_halves(const Node& node) const {
    const auto is_worth_it = [this](Value x) { return is_activation(x); };
    if (node.as<op::Concat>()) return std::ranges::all_of(node.operands, is_worth_it);
    if (node.as<op::Slice>()) return is_worth_it(node.operands[0]);
    return is_view(node);
  }

 private:
  bool is_activation(Value value) const { return activations_.contains(value); }

  bool can_be_halves(Value factor) const {
    if (factor.dtype() != DType::f32) return false;
    factor = under_views(factor);
    return !is_constant_[factor.node->id] || fit_in_halves(evaluate_constant(factor));
  }

  void find_activations(const Node& node) {
    if (node.results.size() != 1 || node.results[0].dtype != DType::f32 || is_constant_[node.id])
      return;
    const Values factors = factors_of(node);
    if (!factors.empty()) {
      if (!std::ranges::all_of(factors, [this](Value x) { return can_be_halves(x); })) return;
      products_.insert(&node);
      epilogue_of_[node.result()] = node.id;
    }
    const auto activates = [this](Value x) { return is_activation(x); };
    const bool inherits = node.as<op::Concat>() ? std::ranges::all_of(node.operands, activates)
                                                : std::ranges::any_of(node.operands, activates);
    if (inherits || takes_halves(node) || is_composite(node, composite_name::normalize))
      activations_.insert(node.result());
    if (!is_pointwise(node)) return;
    for (const Value operand : node.operands) {
      const auto product = epilogue_of_.find(operand);
      if (product == epilogue_of_.end()) continue;
      int& first = epilogue_of_.try_emplace(node.result(), product->second).first->second;
      first = std::min(first, product->second);
    }
  }

  /// Whether a node on the way to a product finds this operand in memory. A value that is only
  /// summed may be a square, which would overflow.
  bool reads_from_memory(const Node& node, Value operand) const {
    if (is_composite(node, composite_name::normalize)) return true;
    if (const auto* pool = node.as<op::WindowReduce>()) return pool->combine == ScalarOp::max;
    const auto product = epilogue_of_.find(operand);
    if (product == epilogue_of_.end()) return false;
    if (node.as<op::Reduce>()) return uses_.only_user(operand) == nullptr;
    // Where two epilogues meet, as at a shortcut with a convolution, the earlier one goes on.
    const auto ends_here = [&](Value x) { return uses_.only_user(x) == &node; };
    return is_pointwise(node) && std::ranges::all_of(node.operands, ends_here) &&
           product->second != epilogue_of_.at(node.result());
  }

  void round_operands(const Node& node) {
    if (takes_halves(node)) {
      for (const Value factor : factors_of(node)) round(factor);
      return;
    }
    // Scores before a softmax may hold a mask, far beyond the range of f16.
    if (node.results.size() != 1 || !before_product_.contains(node.result()) ||
        node.results[0].dtype != DType::f32 || is_composite(node, composite_name::softmax) ||
        !factors_of(node).empty()) {
      return;
    }
    if (node.as<op::Concat>() && is_activation(node.result())) round(node.result());
    const bool passes_on = is_rounded(node.result()) && moves_halves(node);
    for (const Value operand : node.operands) {
      before_product_.insert(operand);
      if (passes_on || (is_activation(operand) && reads_from_memory(node, operand))) round(operand);
    }
  }

  void round(Value value) {
    rounded_.insert(value);
    before_product_.insert(value);
  }

  const Uses uses_;
  const std::vector<bool> is_constant_;
  std::set<const Node*> products_;
  std::set<Value> activations_;       ///< What follows a product or a normalisation.
  std::map<Value, int> epilogue_of_;  ///< The first product that it follows element by element.
  std::set<Value> before_product_;
  std::set<Value> rounded_;
};

/// Attention widens its operands in its own body, so that a routine may read them as they are.
Value product_of_halves(Builder& b, const Node& node, const Values& operands) {
  const auto* composite = node.as<op::Composite>();
  if (composite == nullptr) return b.add_value(node.op, operands, node.results[0]);
  const auto body = [&](Builder& inner, Values inputs) {
    for (Value& input : inputs) input = inner.cast(input, DType::f32);
    return inner.add_node(node.op, inputs, node.results);
  };
  return b.composite(composite->name, composite->attributes, operands, body)[0];
}

}  // namespace

Graph to_halves(const Graph& imported) {
  // These passes would no longer find their patterns among casts.
  const Graph graph = join_projections(optimize(imported, {.keeps_composite = stays_whole}));
  const Choices choices(graph);
  std::map<Value, Value> halves;  // New values, by the old ones.

  const auto replace = [&](Builder& b, const Node& node, Values operands, const Values&) -> Value {
    if (node.results.size() != 1) return {};
    const Value old = node.result();
    const auto use_halves = [&](std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        const auto half = halves.find(node.operands[i]);
        operands[i] = half != halves.end() ? half->second : b.cast(operands[i], DType::f16);
      }
    };
    Value wide;
    if (choices.takes_halves(node)) {
      use_halves(factors_of(node).size());
      wide = product_of_halves(b, node, operands);
    } else {
      wide = b.add_value(node.op, operands, node.results[0]);
    }
    if (!choices.is_rounded(old)) return wide;

    if (choices.moves_halves(node)) {
      use_halves(operands.size());
      halves[old] = b.add_value(node.op, operands, {DType::f16, old.shape()});
    } else {
      halves[old] = b.cast(wide, DType::f16);
    }
    return choices.is_only_half(old) ? b.cast(halves[old], DType::f32) : wide;
  };
  return splice(graph, {.replace = replace});
}

}  // namespace hardtack
