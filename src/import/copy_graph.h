#pragma once

#include "ops/builder.h"

namespace hardtack {

/// Adds the nodes of a graph on new values, of the types of its inputs, and gives its outputs.
Values copy_graph(Builder& b, const Graph& graph, const Values& arguments);

}  // namespace hardtack
