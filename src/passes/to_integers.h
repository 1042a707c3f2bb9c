#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Whether to_integers() wants this composite whole.
bool has_integer_form(const Node& composite);

/// Rewrites float arithmetic as integer arithmetic, in which products take numbers of `bits` bits
/// and scales are computed during the run. What has no integer form stays in floats, and so do the
/// inputs and outputs. No sum can overflow, whatever the inputs are.
///
/// Run after optimize(), on fixed shapes. The only composite that it leaves is bounded_product.
[[nodiscard]] Graph to_integers(const Graph& graph, int bits);

}  // namespace hardtack
