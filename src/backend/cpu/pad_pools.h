#pragma once

#include "ir/graph.h"

namespace hardtack::cpu {

/// A window that slides along the last axis in memory and hangs over its ends has a length of its
/// own in each lane, so its loop cannot use vectors. This pads the input instead. Pooling of planes
/// and local response normalisation have such windows.
[[nodiscard]] Graph pad_pools(const Graph& graph);

}  // namespace hardtack::cpu
