#pragma once

#include <span>
#include <string>

#include "package/tensorrt/plugin.h"

namespace hardtack::tensorrt {

/// The library's own source: runtime/tensorrt/, and a table for each plugin. It includes the
/// models' headers, and TensorRT's.
std::string print_plugins(std::span<const Plugin> plugins);

}  // namespace hardtack::tensorrt
