// shared: libNAME.so, which needs no other library, with the headers and the thread pool's source.
// For WebAssembly it is libNAME.wasm, a module with no imports. That has no pool, nor has a GPU.
#include <fmt/format.h>

#include "package/headers.h"
#include "package/package.h"
#include "package/program_sources.h"

namespace hardtack {

void make_shared_library(const PackageInput& input, const std::filesystem::path& out) {
  std::string exports;
  for (const ModelFiles& model : input.models) exports += model.name + "_*; ";
  const bool is_module = input.target->architecture.platform == Platform::wasi;
  const std::string file = "lib" + input.name + (is_module ? ".wasm" : ".so");
  input.toolchain->link_shared_library(
      input.objects(), out / file,
      {.soname = file, .version_script = fmt::format("{{ global: {}local: *; }};\n", exports)});
  write_headers(input, out);
  if (input.target->architecture.platform == Platform::linux_kernel)
    write_pool_sources(out / program_folder);
}

}  // namespace hardtack
