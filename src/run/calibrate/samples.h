// The inputs that a model is calibrated and measured on.
#pragma once

#include <string>
#include <vector>

#include "driver/model_source.h"
#include "run/data/named_tensor.h"

namespace hardtack {

struct Sample {
  std::string title;  ///< Where it came from. Untrusted text.
  NamedTensors inputs;
};

/// From the files of --calibrate. Throws UserError if there are none, if one does not fit the
/// model or holds NaN, and if all are zeros.
std::vector<Sample> read_samples(const ModelSource& source);

}  // namespace hardtack
