#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Joins a run of additions, subtractions, multiplications and divisions by constants, one for
/// each channel, into a scale and a shift. After a convolution or a matmul whose weights are
/// constant, the scale goes into the weights. Results may change by rounding.
///
/// Run after sink_transposes(), which brings the run next to its convolution.
[[nodiscard]] Graph fold_affine(const Graph& graph);

}  // namespace hardtack
