#pragma once

#include <cstdint>

#include "driver/compiled_model.h"
#include "ir/model.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// The model with the roundings of the target's precision, such as Solana's integers.
Model model_as_computed(const ModelSource& source, const Target& target);

/// Runs a model as it was imported, in the reference evaluator. `inputs` are in the model's order.
NamedTensors evaluate_model(const Model& model, const NamedTensors& inputs, std::uint64_t seed);

/// Whether the graph has one right answer to the last bit: its floats, if it has any, are only
/// moved, compared, or rounded one operation at a time as IEEE 754 says.
bool has_exact_results(const Graph& graph);

}  // namespace hardtack
