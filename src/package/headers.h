#pragma once

#include <filesystem>

#include "package/package.h"

namespace hardtack {

/// Writes each model's header and, if there are several, NAME.h, which includes them all.
void write_headers(const PackageInput& input, const std::filesystem::path& out);

}  // namespace hardtack
