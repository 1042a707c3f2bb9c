#pragma once

#include "ir/graph.h"

namespace hardtack::cpu {

/// Where a softmax or its like subtracts from a product its own maximum, keeps the C compiler from
/// fusing that multiplication with the subtraction. The maximum was taken of rounded products, so
/// the largest difference would not be 0; in a row that is masked with -3e38 it would be 1e30.
///
/// Run after optimize(), which inlines the softmax.
[[nodiscard]] Graph round_shifted_products(const Graph& graph);

}  // namespace hardtack::cpu
