#pragma once

#include "backend/solana/compile.h"

namespace hardtack::solana {

/// The MatMul or the Conv that a node is, or that is its body. Or null.
const Node* product_in(const Node& node);

/// Suits products to the routines, and changes no result. One whose packed weights would not fit an
/// account becomes several, side by side. A composite that no routine computes is inlined.
[[nodiscard]] Graph fit_products(const Graph& graph, const Options& options);

}  // namespace hardtack::solana
