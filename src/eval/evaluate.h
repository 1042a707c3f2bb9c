// The reference evaluator: plain loops over primitives. It is what compiled code is checked
// against, and what folds constants.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace hardtack {

/// Runs a graph. Throws UserError if a size is outside its symbol's range or a guard fails.
std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs,
                             std::uint64_t seed = 0);

/// Runs one node that has no symbols in it.
std::vector<Tensor> evaluate(const Node& node, std::span<const Tensor> operands);

/// Computes a value that depends on no input, symbol or seed, running only the nodes it needs.
Tensor evaluate_constant(Value value);

/// Whether inputs of these shapes are in range and pass every guard that their sizes alone decide,
/// outside branches and loops. Runs nothing.
bool accepts_shapes(const Graph& graph, std::span<const Extents> shapes);

}  // namespace hardtack
