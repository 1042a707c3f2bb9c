// Fewer bits round. A value next to a tie may round either way in two correct programs, and that
// step grows in the layers after it. No tolerance tells this from a fault, so here the evaluator
// checks each rounding of the compiled model by itself, and then goes on from what that model got.
#pragma once

#include <cstdint>
#include <vector>

#include "driver/model_source.h"
#include "run/compare.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// Whether it rounds floats to 8-bit integers or to f16, outside branches and loops.
bool has_roundings(const Graph& graph);

/// For a build that also gives what they round to, after its own outputs.
ModelSource with_roundings_exposed(ModelSource source);

struct FollowedRun {
  NamedTensors outputs;
  std::int64_t ties = 0;  ///< The values that the compiled model rounded the other way.
  /// The first rounding that is wrong by more than a tie can explain, if any.
  std::vector<Comparison> faults;
};

/// Evaluates `model` with the rounded values that such a build gave, among `exposed`, for its own.
FollowedRun follow_roundings(const Model& model, const NamedTensors& inputs,
                             const NamedTensors& exposed, std::uint64_t seed);

}  // namespace hardtack
