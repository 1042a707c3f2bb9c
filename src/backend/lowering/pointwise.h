#pragma once

#include <algorithm>

#include "ir/graph.h"

namespace hardtack::lowering {

/// Whether it is a convolution that makes each pixel from that pixel alone.
inline bool is_pointwise(const Node& node) {
  const auto* conv = node.as<op::Conv>();
  if (conv == nullptr) return false;
  const Shape& from = node.operands[0].shape();
  return std::ranges::all_of(conv->windows, [](const Window& w) { return w == Window{}; }) &&
         std::equal(from.begin(), from.end() - 1, node.results[0].shape.begin());
}

}  // namespace hardtack::lowering
