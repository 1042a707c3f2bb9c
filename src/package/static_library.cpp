// static: libNAME.a and NAME.h, with the thread pool's source in a subfolder.
#include "package/package.h"
#include "package/program_sources.h"
#include "support/files.h"

namespace hardtack {

void make_static_library(const PackageInput& input, const std::filesystem::path& out) {
  input.toolchain->archive(input.models[0].file(".o"), out / ("lib" + input.name + ".a"));
  copy_file_atomically(input.models[0].file(".h"), out / (input.name + ".h"));
  write_pool_sources(out / program_folder);
}

}  // namespace hardtack
