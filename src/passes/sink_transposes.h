#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Moves transposes towards the outputs until they meet and cancel, so that data stays
/// channels-last from one convolution to the next. A transpose moves only if it follows a
/// convolution or a pooling, or has another transpose ahead of it.
///
/// Run after inline_composites(): of the composites, only gelu lets a transpose through.
[[nodiscard]] Graph sink_transposes(const Graph& graph);

}  // namespace hardtack
