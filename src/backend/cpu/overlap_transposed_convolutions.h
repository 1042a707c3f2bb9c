#pragma once

#include "ir/graph.h"

namespace hardtack::cpu {

/// A transposed convolution is normally an ordinary one, which also multiplies its padding and the
/// zeros that round its window up to a multiple of the stride. Where that is much of the work, this
/// multiplies each input pixel by the whole window instead, and adds up the windows that overlap.
///
/// Run before composites are inlined.
[[nodiscard]] Graph overlap_transposed_convolutions(const Graph& graph);

}  // namespace hardtack::cpu
