#include "support/environment.h"

#include <cstdlib>

#include "support/error.h"

namespace hardtack {

namespace fs = std::filesystem;

fs::path own_executable() {
  std::error_code error;
  fs::path path = fs::read_symlink("/proc/self/exe", error);
  if (error) throw EnvironmentError("cannot read /proc/self/exe: {}", error.message());
  return path;
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<fs::path> user_cache_folder() {
  if (const auto folder = environment_variable("XDG_CACHE_HOME")) return *folder;
  if (const auto home = environment_variable("HOME")) return fs::path(*home) / ".cache";
  return std::nullopt;
}

}  // namespace hardtack
