#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Makes the attention composite of a matmul, its scaling, biases and masks, a softmax and a second
/// matmul, if nothing else uses the scores. The batch may be reshaped on the way. A mask that fills
/// with a huge negative number becomes part of the bias, and still hides a score that is not
/// finite.
///
/// Run after raise_formulas(), for the softmax, and after unify_dims(), which clears the way.
[[nodiscard]] Graph raise_attention(const Graph& graph);

}  // namespace hardtack
