#include "backend/cpu/kernel_set.h"

#include <algorithm>

namespace hardtack::cpu {
namespace {

bool adds_nothing(const KernelSet& set, const KernelSet& plainer) {
  return set.isa().extends == plainer.isa().name &&
         std::ranges::equal(set.module.functions.all(), plainer.module.functions.all(), {},
                            &Function::text, &Function::text);
}

}  // namespace

KernelSet::KernelSet(const Graph& graph, const std::vector<lowering::GrowingState>& states,
                     const Target& target)
    : module(graph, states, target), workspace(plan::plan_workspace(module.program)) {}

std::deque<KernelSet> lower_for_each_isa(const Graph& graph,
                                         const std::vector<lowering::GrowingState>& states,
                                         const Target& target) {
  std::deque<KernelSet> sets;
  sets.emplace_back(graph, states, target);
  Target member = target;
  for (auto isa = target.faster_isas.rbegin(); isa != target.faster_isas.rend(); ++isa) {
    const KernelSet& plainer = sets.back();
    member.isa = *isa;
    const KernelSet& set = sets.emplace_back(graph, states, member);
    HT_ASSERT(set.module.weights.has_layout_of(plainer.module.weights));
    HT_ASSERT(set.module.program.steps.size() == plainer.module.program.steps.size());
    if (adds_nothing(set, plainer)) sets.pop_back();
  }
  return sets;
}

}  // namespace hardtack::cpu
