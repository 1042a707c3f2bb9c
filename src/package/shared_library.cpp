// shared: libNAME.so, which needs no other library, with the headers and the thread pool's source.
#include <fmt/format.h>

#include "package/headers.h"
#include "package/package.h"
#include "package/program_sources.h"

namespace hardtack {

void make_shared_library(const PackageInput& input, const std::filesystem::path& out) {
  std::string exports;
  for (const ModelFiles& model : input.models) exports += model.name + "_*; ";
  const std::string file = "lib" + input.name + ".so";
  input.toolchain->link_shared_library(
      input.objects(), out / file,
      {.soname = file, .version_script = fmt::format("{{ global: {}local: *; }};\n", exports)});
  write_headers(input, out);
  write_pool_sources(out / program_folder);
}

}  // namespace hardtack
