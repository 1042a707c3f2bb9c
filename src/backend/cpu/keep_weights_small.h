#pragma once

#include "ir/graph.h"
#include "target/target.h"

namespace hardtack::cpu {

/// Whether it dequantises weights that keep_weights_small() may want, and so must reach it whole.
bool dequantizes_weights(const Node& node);

/// Lets float products, ungrouped convolutions and gathers read constant weights of 4, 8 or 16 bits
/// as they are, and lets a table and the product with its transpose share one copy. What is still
/// dequantised after that is inlined, and so widened at build time.
[[nodiscard]] Graph keep_weights_small(const Graph& graph, const Target& target);

}  // namespace hardtack::cpu
