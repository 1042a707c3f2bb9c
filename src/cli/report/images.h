#pragma once

#include <span>
#include <string>

#include "driver/built.h"

namespace hardtack::cli {

/// The commands that take a build's container images to a cluster. Empty if it made none.
std::string describe_images(std::span<const Built> results);

}  // namespace hardtack::cli
