#pragma once

#include <functional>

#include "ir/graph.h"

namespace hardtack {

/// Replaces with its body each composite, at any depth, for which `keeps` is false or not given.
[[nodiscard]] Graph inline_composites(const Graph& graph,
                                      const std::function<bool(const Node&)>& keeps);

}  // namespace hardtack
