#pragma once

#include "ir/graph.h"

namespace hardtack::solana {

/// A transaction can end between two results of a reduction, but not within one. So this makes a
/// long reduction a reduction of shorter ones.
[[nodiscard]] Graph stage_reductions(const Graph& graph);

/// Whether it is a reduction that is long enough to be such a stage. Fusion must not undo those.
bool is_long_reduction(const Node& node);

}  // namespace hardtack::solana
