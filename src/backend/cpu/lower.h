#pragma once

#include "backend/cpu/module.h"

namespace hardtack::cpu {

/// Fuses an optimised graph into kernels, gives its values buffers and orders the steps. The module
/// refers to the graph's constants, so the graph must outlive it.
[[nodiscard]] Module lower(const Graph& graph, const Target& target);

}  // namespace hardtack::cpu
