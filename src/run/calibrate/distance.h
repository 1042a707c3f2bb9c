// How far outputs in reduced precision are from those in f32, over several runs.
#pragma once

#include <span>
#include <vector>

#include "package/manifest.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// Each has the model's outputs for each run, and `expected` may go on for longer.
std::vector<OutputError> measure_errors(std::span<const NamedTensors> found,
                                        std::span<const NamedTensors> expected);

/// The one figure that --max-error bounds.
double overall_error(std::span<const OutputError> errors);

}  // namespace hardtack
