#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Makes the attention composite of a matmul, its scaling and bias, a softmax and a second matmul,
/// if nothing else uses the scores.
///
/// Run after raise_formulas(), for the softmax, and after unify_dims(), which clears the way.
[[nodiscard]] Graph raise_attention(const Graph& graph);

}  // namespace hardtack
