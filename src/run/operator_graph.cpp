#include "run/operator_graph.h"

#include <algorithm>
#include <set>

namespace hardtack {
namespace {

constexpr int nobody = -1;

bool has_fixed_shapes(const Node& node) {
  return std::ranges::all_of(node.results, [](const TensorType& type) {
    return std::ranges::all_of(type.shape, &Dim::is_constant);
  });
}

class Gatherer {
 public:
  explicit Gatherer(const Graph& graph)
      : graph_(graph), owners_(graph.nodes().size(), nobody), is_weight_(graph.nodes().size()) {
    for (int i = 0; i < std::ssize(graph.inputs()); ++i) inputs_[graph.inputs()[i].node] = i;
  }

  OperatorGraph run() && {
    for (const auto& node : graph_.nodes()) add(*node);
    for (const auto& node : graph_.nodes()) {
      if (owners_[node->id] != nobody) adopt_sources(*node, owners_[node->id]);
    }
    for (const Value output : graph_.outputs())
      find_sources({output}, nullptr, result_.wiring.outputs.emplace_back());
    return std::move(result_);
  }

 private:
  bool is_weight(const Node& node) const {
    if (node.as<op::Constant>()) return true;
    if (node.operands.empty() || !has_fixed_shapes(node)) return false;
    return std::ranges::all_of(node.operands, [&](Value x) { return is_weight_[x.node->id]; });
  }

  /// A primitive belongs to the first operator that asked for it.
  void add(const Node& node) {
    is_weight_[node.id] = is_weight(node);
    if (is_weight_[node.id] || node.as<op::Input>()) return;
    if (node.origin.empty() || node.results.empty()) return;
    const SourceNode* source = node.origin.front().get();
    const auto [entry, is_new] = result_.positions.try_emplace(source, result_.operators.size());
    if (is_new) {
      result_.operators.push_back({*source});
      result_.wiring.nodes.emplace_back();
    }
    const int owner = owners_[node.id] = entry->second;
    result_.operators[owner].result = node.results.front();
    Sources& sources = result_.wiring.nodes[owner];
    find_sources(node.operands, source, sources);
    sources.nodes.erase(sources.nodes.lower_bound(owner), sources.nodes.end());
  }

  /// Two operators that ask for the same primitive share it, as two convolutions share the
  /// transposition of their input. That does not make one read the other, so it is looked through.
  void find_sources(Values pending, const SourceNode* reader, Sources& sources) const {
    const auto is_reader = [&](const auto& source) { return source.get() == reader; };
    std::set<int> seen;
    while (!pending.empty()) {
      const Node& node = *pending.back().node;
      pending.pop_back();
      if (is_weight_[node.id] || !seen.insert(node.id).second) continue;
      if (node.as<op::Input>()) {
        sources.inputs.insert(inputs_.at(&node));
      } else if (owners_[node.id] != nobody &&
                 !std::any_of(node.origin.begin() + 1, node.origin.end(), is_reader)) {
        sources.nodes.insert(owners_[node.id]);
      } else {
        pending.insert(pending.end(), node.operands.begin(), node.operands.end());
      }
    }
  }

  void adopt_sources(const Node& node, int owner) {
    for (const auto& source : node.origin) result_.positions.try_emplace(source.get(), owner);
    for (const Graph* body : bodies_of(node.op)) {
      for (const auto& inner : body->nodes()) adopt_sources(*inner, owner);
    }
  }

  const Graph& graph_;
  std::map<const Node*, int> inputs_;
  std::vector<int> owners_;  ///< For each primitive.
  std::vector<bool> is_weight_;
  OperatorGraph result_;
};

}  // namespace

OperatorGraph find_operators(const Graph& imported) { return Gatherer(imported).run(); }

}  // namespace hardtack
