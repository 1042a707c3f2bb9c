#pragma once

#include <deque>

#include "backend/cpu/module.h"
#include "backend/lowering/planned.h"

namespace hardtack::cpu {

/// A graph, lowered and planned for one instruction set. The graph must outlive it.
struct KernelSet {
  KernelSet(const Graph& graph, const std::vector<lowering::GrowingState>& states,
            const Target& target);

  const Isa& isa() const { return module.target.isa; }
  lowering::Planned planned() const { return {graph, module, module.functions, workspace}; }

  const Graph& graph;
  const Module module;
  const plan::Workspace workspace;
};

/// One set for each of the target's instruction sets that this graph gains from, plainest first.
/// All take the same steps and read the same blob of weights.
std::deque<KernelSet> lower_for_each_isa(const Graph& graph,
                                         const std::vector<lowering::GrowingState>& states,
                                         const Target& target);

}  // namespace hardtack::cpu
