#include "package/program_sources.h"

#include <algorithm>

#include "support/files.h"
#include "support/runtime_files.h"

namespace hardtack {

namespace fs = std::filesystem;

void write_runtime_sources(const std::vector<std::string>& prefixes, const fs::path& folder) {
  make_folders(folder);
  for (const RuntimeFile& file : runtime_files()) {
    const auto matches = [&](const std::string& prefix) { return file.path.starts_with(prefix); };
    if (file.path == "hardtack.h" || std::ranges::any_of(prefixes, matches))
      write_file(folder / fs::path(file.path).filename(), file.text);
  }
}

void write_pool_sources(const fs::path& folder) {
  write_runtime_sources({"program/hardtack_pool."}, folder);
}

void write_program_sources(const fs::path& folder) {
  write_runtime_sources({"program/", "base.h", "switch_isa.h", "x86.h"}, folder);
}

}  // namespace hardtack
