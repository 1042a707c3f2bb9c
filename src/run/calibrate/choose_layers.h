// Finds the layers that cost too much accuracy.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "package/manifest.h"
#include "run/calibrate/observe.h"

namespace hardtack {

struct WidenedLayer {
  std::size_t layer = 0;
  double error = 0;  ///< That it would cause by itself.
};

struct LayerChoices {
  std::vector<WidenedLayer> widened;  ///< Those to put in the next precision up, the worst first.
  std::vector<OutputError> errors;    ///< With that done.
};

/// Widens layers, of those that `precisions` narrows, until the error is at most `max_error`.
LayerChoices choose_layers(const ModelSource& source, const LayeredGraph& layered,
                           std::span<const Precision> precisions, const Observation& observation,
                           double max_error, const std::string& key, const std::string& cc);

}  // namespace hardtack
