// Every package holds some of hardtack's runtime, whose licence must travel with it.
#pragma once

#include <filesystem>
#include <string_view>

namespace hardtack {

/// In no subfolder, so that `cp BUILT/* .` works. No model's name has a hyphen. Reports leave it
/// out, as they do the manifest, so that the only file that they list for an executable is that.
inline constexpr const char* own_licence_file = "hardtack-licence.txt";

std::string_view own_licence();

void write_own_licence(const std::filesystem::path& folder);

}  // namespace hardtack
