#pragma once

#include "ir/graph.h"

namespace hardtack::cpu {

/// Writes a convolution that has no routine as a matmul that has one, on a copy of every window.
/// That serves 3-D and 8-bit convolutions, and those whose weights come at run time.
[[nodiscard]] Graph unfold_convolutions(const Graph& graph);

}  // namespace hardtack::cpu
