// NAME.weights, which runtime/weights/weights_file.c describes and reads.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "package/package.h"

namespace hardtack {

inline std::string weights_file_name(const std::string& name) { return name + ".weights"; }

void write_weights_file(std::span<const ModelFiles> models, const std::filesystem::path& path);

}  // namespace hardtack
