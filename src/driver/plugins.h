// The first stage of a build for --emit tensorrt.
#pragma once

#include <span>
#include <string>

#include "driver/model_build.h"

namespace hardtack {

/// Like build_model(), and fills in ModelFiles::plugins. With `nodes`, the value of --plugin, it
/// compiles the pieces that those make and not the model.
ModelFiles build_plugins(const HashedModel& model, std::span<const std::string> nodes,
                         const Target& target, const Toolchain* toolchain,
                         const std::filesystem::path& folder, const StepReporter& report);

}  // namespace hardtack
