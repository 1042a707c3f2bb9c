#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace hardtack {

/// Finds zig: $HARDTACK_ZIG; else the ziglang package in the .venv above this program's folder, or
/// of the Python on PATH; else `zig` on PATH. Throws EnvironmentError, with the cure, if none is.
std::filesystem::path find_zig();

/// Where zig keeps the libraries that it builds on first use: $ZIG_GLOBAL_CACHE_DIR, else its usual
/// place, else `fallback` if that cannot be written to. The folder exists.
std::filesystem::path zig_global_cache(const std::filesystem::path& fallback);

/// Calls `link`. The first link of each `kind` makes zig build its libraries, which is slow: that
/// is announced, once for each triple, and other threads and processes that need them wait for it.
void link_with_zig_set_up(const std::filesystem::path& global_cache, const std::string& kind,
                          const std::string& triple, const std::function<void()>& link);

}  // namespace hardtack
