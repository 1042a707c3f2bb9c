#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Where attention's queries, keys and values are dense layers of one tensor, makes them slices of
/// one wider layer. A GPU then launches one product instead of three, with thrice the blocks.
///
/// Run after raise_attention().
[[nodiscard]] Graph join_projections(const Graph& graph);

}  // namespace hardtack
