#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Where data is transposed, flattened and multiplied by constant weights, as between a network's
/// last convolution and its classifier, reorders the weights instead of the data.
///
/// Run after sink_transposes().
[[nodiscard]] Graph fold_flatten(const Graph& graph);

}  // namespace hardtack
