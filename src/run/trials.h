// What `verify` runs: seeded inputs, or the user's, and the outputs that they must give.
#pragma once

#include <string>
#include <vector>

#include "run/verify.h"

namespace hardtack::verification {

/// Inputs, and the outputs that they must give.
struct Trial {
  std::string title;
  NamedTensors inputs;
  NamedTensors reference;
  bool evaluated = true;  ///< Otherwise the user gave the reference, perhaps only in part.
};

/// The trials for one way to import the model.
struct Plan {
  ModelSource source;
  std::vector<Trial> trials;
};

std::vector<Plan> make_plans(const ModelSource& source, const VerifyOptions& options);

}  // namespace hardtack::verification
