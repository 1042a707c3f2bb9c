#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Lets a convolution do the padding with zeros that comes before it.
///
/// Run after sink_transposes(), which leaves at most one transpose between the two.
[[nodiscard]] Graph fold_padding(const Graph& graph);

}  // namespace hardtack
