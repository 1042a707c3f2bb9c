#pragma once

#include "ir/graph.h"

namespace hardtack::cuda {

/// Writes each matmul and convolution of 8-bit integers in f32, for which there are routines. The
/// depth is cut into parts so short that f32 holds every sum, in any order, and the parts are added
/// as integers. So the result is exact.
[[nodiscard]] Graph multiply_bytes(const Graph& graph);

}  // namespace hardtack::cuda
