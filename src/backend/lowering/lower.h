#pragma once

#include "backend/lowering/module.h"

namespace hardtack::lowering {

/// Fuses an optimised graph into kernels, gives its values buffers and orders the steps, all in a
/// new module. That refers to the graph's constants, so the graph must outlive it.
void lower(const Graph& graph, Module& module);

}  // namespace hardtack::lowering
