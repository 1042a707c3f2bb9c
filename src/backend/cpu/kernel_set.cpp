#include "backend/cpu/kernel_set.h"

#include <algorithm>
#include <memory>

#include "target/chooser.h"

#include "backend/cpu/routine_calls.h"

namespace hardtack::cpu {
namespace {

bool has_product_of_bytes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const auto& node) {
    const auto is_in = [](const Graph* body) { return has_product_of_bytes(*body); };
    return multiplies_bytes(*node) || std::ranges::any_of(bodies_of(node->op), is_in);
  });
}

/// All that one set adds to another is a better product of bytes.
bool adds_nothing(const Isa& isa, const Isa& plainer, const Graph& graph) {
  return isa.extends == plainer.name && !has_product_of_bytes(graph);
}

}  // namespace

KernelSet::KernelSet(const Graph& graph, const std::vector<lowering::GrowingState>& states,
                     const Target& target)
    : graph(graph),
      module(graph, states, target),
      workspace(plan::plan_workspace(module.program)) {}

std::deque<KernelSet> lower_for_each_isa(const Graph& graph,
                                         const std::vector<lowering::GrowingState>& states,
                                         const Target& target) {
  std::deque<KernelSet> sets;
  sets.emplace_back(graph, states, target);
  Target member = target;
  // The first set's questions stand for all.
  if (target.chooser) member.chooser = std::make_shared<Chooser>(*target.chooser);
  for (auto isa = target.faster_isas.rbegin(); isa != target.faster_isas.rend(); ++isa) {
    const KernelSet& plainer = sets.back();
    if (adds_nothing(*isa, plainer.isa(), graph)) continue;
    member.isa = *isa;
    const KernelSet& set = sets.emplace_back(graph, states, member);
    HT_ASSERT(set.module.weights.has_layout_of(plainer.module.weights));
    HT_ASSERT(set.module.program.steps.size() == plainer.module.program.steps.size());
  }
  return sets;
}

}  // namespace hardtack::cpu
