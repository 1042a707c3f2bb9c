#pragma once

#include <functional>

#include "ir/graph.h"

namespace hardtack {

/// PyTorch writes a group norm as a normalize of [n, groups, everything else] between two reshapes.
/// This keeps the channels of a group and the axes of space apart, so that the data can stay
/// channels-last. Unless the back end `keeps` the composite, each channel is first summed alone, so
/// that vectors span groups however small they are.
///
/// Run before inline_composites().
[[nodiscard]] Graph split_group_norm(const Graph& graph,
                                     const std::function<bool(const Node&)>& keeps);

}  // namespace hardtack
