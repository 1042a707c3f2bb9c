// Models with state. docs/streams.md says what a run of many steps takes and gives.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "import/import.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// Runs every step in the reference evaluator. State that `inputs` lacks starts from a reset.
NamedTensors evaluate_stream(const Model& model, const NamedTensors& inputs, std::uint64_t seed);

/// Adds the state that an earlier run left among its outputs, in an .npz file.
NamedTensors with_state_from(const std::filesystem::path& outputs, NamedTensors data,
                             std::span<const DeclaredInput> inputs);

}  // namespace hardtack
