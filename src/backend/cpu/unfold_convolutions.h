#pragma once

#include "passes/rewrite.h"

namespace hardtack::cpu {

/// Writes a convolution that has no routine as a matmul that has one, on a copy of every window.
/// That serves 3-D convolutions, and those whose weights come at run time.
[[nodiscard]] Graph unfold_convolutions(const Graph& graph);

/// One convolution as such a product, or no value if it has groups or too many axes.
Value as_matmul(Rewriter& rewriter, const Node& node);

}  // namespace hardtack::cpu
