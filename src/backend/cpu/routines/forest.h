// The routine for the composite of src/ops/forest.h.
#pragma once

#include "backend/cpu/routines/routine.h"
#include "ir/graph.h"

namespace hardtack::cpu {

/// Whether the node sums the f32 votes of so many trees that walking them together pays.
bool is_large_forest(const Node& node);

/// Its operands are the node's, all dense. The epilogue's column is the target.
Routine choose_forest(const Node& node, const Target& target);

}  // namespace hardtack::cpu
