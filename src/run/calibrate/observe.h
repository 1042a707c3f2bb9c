// Runs the model in f32, to learn what its activations hold and what its outputs should be.
#pragma once

#include <string>
#include <vector>

#include "passes/quantize/quantize.h"
#include "run/calibrate/samples.h"

namespace hardtack {

struct Observation {
  std::vector<ActivationPlan> plans;  ///< None if only the weights are to be quantised.
  std::vector<Sample> trials;         ///< Those of the samples that errors are measured on.
  std::vector<NamedTensors> outputs;  ///< For each of them.
};

/// On the samples of --calibrate. Activations are planned only for int8.
Observation observe_samples(const ModelSource& source, const LayeredGraph& layered,
                            const std::string& cc);

/// On seeded inputs. There are no trials if the model refuses them.
Observation observe_seeded(const ModelSource& source, const Model& model,
                           const LayeredGraph& layered, const std::string& cc);

}  // namespace hardtack
