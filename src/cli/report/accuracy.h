#pragma once

#include <string>

#include "package/manifest.h"

namespace hardtack::cli {

/// What a reduced precision did to a model for a CPU. Empty if it has none.
std::string describe_accuracy(const ManifestModel& model);

}  // namespace hardtack::cli
