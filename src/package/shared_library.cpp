// shared: libNAME.so, which needs no other library, and NAME.h, with the thread pool's source in a
// subfolder.
#include "package/package.h"
#include "package/program_sources.h"
#include "support/files.h"

namespace hardtack {

void make_shared_library(const PackageInput& input, const std::filesystem::path& out) {
  input.toolchain->link_shared_library(input.models[0].file(".o"), input.name + "_",
                                       out / ("lib" + input.name + ".so"));
  copy_file_atomically(input.models[0].file(".h"), out / (input.name + ".h"));
  write_pool_sources(out / program_folder);
}

}  // namespace hardtack
