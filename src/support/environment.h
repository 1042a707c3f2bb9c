// What this process can tell of its surroundings.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hardtack {

/// The real path of the running program.
std::filesystem::path own_executable();

/// An environment variable, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

/// $XDG_CACHE_HOME, or else ~/.cache.
std::optional<std::filesystem::path> user_cache_folder();

}  // namespace hardtack
