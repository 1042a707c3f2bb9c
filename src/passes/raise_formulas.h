#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Finds softmax, normalize and gelu where an exporter has spelled them out, and makes composites
/// of them. A formula is left alone if anything else uses one of its steps.
[[nodiscard]] Graph raise_formulas(const Graph& graph);

}  // namespace hardtack
