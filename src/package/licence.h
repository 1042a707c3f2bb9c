// Every package holds some of hardtack's runtime, whose licence must travel with it.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "package/manifest.h"

namespace hardtack {

/// In no subfolder, so that `cp BUILT/* .` works. No model's name has a hyphen.
inline constexpr const char* own_licence_file = "hardtack-licence.txt";

std::string_view own_licence();

void write_own_licence(const std::filesystem::path& folder);

/// What the user asked for: of an executable, only that.
std::vector<ManifestFile> files_without_licence(const ManifestModel& model);

}  // namespace hardtack
