#pragma once

#include "ir/graph.h"

namespace hardtack::cpu {

/// Where a large constant is the transpose of a table that rows are gathered from, says so. Some
/// exporters write an embedding and its tied output projection as two constants.
[[nodiscard]] Graph tie_tables(const Graph& graph);

}  // namespace hardtack::cpu
