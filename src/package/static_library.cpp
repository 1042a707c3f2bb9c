// static: libNAME.a, with the headers and the thread pool's source.
#include "package/headers.h"
#include "package/package.h"
#include "package/program_sources.h"

namespace hardtack {

void make_static_library(const PackageInput& input, const std::filesystem::path& out) {
  input.toolchain->archive(input.objects(), out / ("lib" + input.name + ".a"));
  write_headers(input, out);
  const Platform platform = input.target->architecture.platform;
  if (platform != Platform::bare_metal && platform != Platform::cuda)
    write_pool_sources(out / program_folder);
}

}  // namespace hardtack
