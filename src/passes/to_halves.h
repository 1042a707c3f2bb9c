#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Optimises a graph, and then has its matmuls, convolutions and attention take f16 operands, which
/// they sum in f32. The activations that pass between them through memory are rounded to f16 too.
/// All arithmetic stays in f32, and so do biases, masks, the graph's ports, products whose weights
/// f16 cannot hold, and the bodies of branches and loops.
///
/// Every rounding is a Cast in the result, so the evaluator computes what a back end must.
[[nodiscard]] Graph to_halves(const Graph& imported);

}  // namespace hardtack
