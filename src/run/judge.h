// Whether the outputs of one trial are right.
#pragma once

#include <optional>

#include "run/trials.h"

namespace hardtack::verification {

/// A model as a target computes it, in fewer bits than it has.
struct ReducedModel {
  Model model;
  Precision precision;
  bool rounds_as_evaluator;  ///< The target neither fuses nor reorders its float operations.
};

/// Adds to `check` how each output compares with the trial's reference.
void compare_outputs(const NamedTensors& outputs, const Trial& trial, const Tolerance& tolerance,
                     Check& check);

/// The caller fills in the check's target and location.
Check run_trial(Runner& runner, const Trial& trial, const std::optional<ReducedModel>& reduced,
                const VerifyOptions& options);

}  // namespace hardtack::verification
