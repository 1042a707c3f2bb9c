#pragma once

#include <cstdint>

#include "ir/model.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// Runs a model as it was imported, in the reference evaluator. `inputs` are in the model's order.
NamedTensors evaluate_model(const Model& model, const NamedTensors& inputs, std::uint64_t seed);

}  // namespace hardtack
