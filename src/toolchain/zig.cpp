#include "toolchain/zig.h"

#include <unistd.h>

#include <mutex>
#include <optional>
#include <set>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/folder_lock.h"
#include "support/process.h"
#include "support/progress.h"
#include "support/python.h"
#include "support/sha256.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

bool make_writable_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return ::access(folder.c_str(), W_OK) == 0;
}

void announce_set_up(const std::string& triple) {
  static std::mutex mutex;
  static std::set<std::string> announced;
  const std::lock_guard lock(mutex);
  if (announced.insert(triple).second)
    note(fmt::format("Setting up zig to link for {}. This happens only once.", triple));
}

}  // namespace

fs::path find_zig() {
  if (const auto given = environment_variable("HARDTACK_ZIG")) {
    if (const auto zig = find_program(*given)) return *zig;
    throw EnvironmentError("HARDTACK_ZIG is {}, which is not a program", printable(*given))
        .with_hint("set it to the path of zig, or unset it");
  }
  std::optional<fs::path> zig;
  if (const auto package = find_python_package("ziglang")) {
    zig = find_program((package->folder / "zig").string());
  }
  if (!zig) zig = find_program("zig");
  if (zig) return *zig;
  throw EnvironmentError("cannot find zig, the C compiler that hardtack uses")
      .with_hint(
          "install it with `pip install ziglang==0.15.2`, set HARDTACK_ZIG to its path, or choose "
          "another compiler with --cc gcc");
}

fs::path zig_global_cache(const fs::path& fallback) {
  std::optional<fs::path> folder = user_cache_folder();
  if (folder) *folder /= "zig";
  if (const auto given = environment_variable("ZIG_GLOBAL_CACHE_DIR")) folder = *given;
  if (folder && make_writable_folder(*folder)) return fs::absolute(*folder);
  make_folders(fallback);
  return fallback;
}

void link_with_zig_set_up(const fs::path& global_cache, const std::string& kind,
                          const std::string& triple, const std::function<void()>& link) {
  const fs::path ready = global_cache / ("hardtack-" + sha256(kind).substr(0, 16));
  if (fs::exists(ready)) return link();
  announce_set_up(triple);
  const fs::path turns = fs::path(ready).concat(".lock");
  make_folders(turns);
  const std::optional<FolderLock> lock = FolderLock::take(turns, FolderLock::exclusive);
  link();
  write_file(ready, triple);
}

}  // namespace hardtack
