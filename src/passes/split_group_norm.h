#pragma once

#include "ir/graph.h"

namespace hardtack {

/// PyTorch writes a group norm as a normalize of [n, groups, everything else] between two reshapes.
/// This keeps the channels of a group and the axes of space apart, so that the data can stay
/// channels-last.
///
/// Run before inline_composites().
[[nodiscard]] Graph split_group_norm(const Graph& graph);

}  // namespace hardtack
