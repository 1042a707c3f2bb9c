#pragma once

#include <string>

#include "ir/graph.h"

namespace hardtack {

/// One line for each node, such as `%3: f32[n, 10] = add %1, %2  # fc (Gemm)`.
std::string to_string(const Graph& graph);

}  // namespace hardtack
