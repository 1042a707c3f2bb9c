// Every package holds some of hardtack's runtime, whose licence must travel with it.
#pragma once

#include <filesystem>
#include <string_view>

namespace hardtack {

/// The subfolder of a BUILT folder that holds this licence, and those of a server's libraries.
inline constexpr const char* licence_folder = "hardtack/licences";
inline constexpr const char* own_licence_file = "hardtack.txt";

std::string_view own_licence();

void write_own_licence(const std::filesystem::path& folder);

}  // namespace hardtack
