#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Throws InternalError, naming the node, if the graph breaks a rule of ir/op.h or uses a symbol
/// that nothing has bound.
void check(const Graph& graph);

}  // namespace hardtack
