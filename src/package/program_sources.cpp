#include "package/program_sources.h"

#include "support/files.h"
#include "support/runtime_files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

void write_sources(std::string_view prefix, const fs::path& folder) {
  make_folders(folder);
  for (const RuntimeFile& file : runtime_files()) {
    if (file.path == "hardtack.h" || file.path.starts_with(prefix)) {
      write_file(folder / fs::path(file.path).filename(), file.text);
    }
  }
}

}  // namespace

void write_pool_sources(const fs::path& folder) { write_sources("program/hardtack_pool.", folder); }

void write_program_sources(const fs::path& folder) { write_sources("program/", folder); }

}  // namespace hardtack
