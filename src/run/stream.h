// Models with state. docs/streams.md says what a run of many steps takes and gives.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "import/import.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// One entry of the first axis.
Tensor step_of(const Tensor& stacked, std::int64_t step);

/// Joins the steps of the output `name` along a new first axis.
Tensor stack_steps(const std::vector<Tensor>& steps, const std::string& name);

/// The steps of an input, which must be as many as those of any `earlier` one.
std::int64_t count_steps(const NamedTensor& stacked, std::optional<std::int64_t> earlier);

/// Runs every step in the reference evaluator. State that `inputs` lacks starts from a reset.
NamedTensors evaluate_stream(const Model& model, const NamedTensors& inputs, std::uint64_t seed);

/// Adds the state that an earlier run left among its outputs, in an .npz file.
NamedTensors with_state_from(const std::filesystem::path& outputs, NamedTensors data,
                             std::span<const DeclaredInput> inputs);

}  // namespace hardtack
