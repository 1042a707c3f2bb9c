#pragma once

#include "ir/graph.h"

namespace hardtack::cpu {

/// Where a pointwise convolution reads an image whose channels were each multiplied by a factor, as
/// after a squeeze-and-excite, multiplies the filters instead, if they are much the smaller.
[[nodiscard]] Graph scale_filters(const Graph& graph);

}  // namespace hardtack::cpu
