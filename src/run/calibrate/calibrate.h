#pragma once

#include <span>
#include <string>

#include "driver/model_source.h"

namespace hardtack {

/// Gives the model its Calibration, if a build for one of the targets needs one: from the record
/// that --calibrate names, from the cache, or by running the model on this machine.
///
/// `cc` is the value of --cc, which serves for that only if the host is among the targets.
[[nodiscard]] ModelSource calibrated(ModelSource source, std::span<const Target> targets,
                                     const std::string& cc);

}  // namespace hardtack
