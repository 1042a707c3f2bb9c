// source: NAME.c, NAME.h and the weights, with the sources of the executable in a subfolder.
#include <fmt/format.h>

#include "package/package.h"
#include "package/program_sources.h"
#include "support/files.h"

namespace hardtack {
namespace {

constexpr std::string_view build_script = R"(#!/bin/sh
# Builds the executable {name} with nothing but a C compiler: cc, or the command in $CC.
cd "$(dirname "$0")/.." || exit
{cc} -O2 -ffp-contract=fast -DHARDTACK_DESCRIBE={name}_describe {name}.c {folder}/*.c {link} -o {name}{extension}
)";

std::string build_script_for(const PackageInput& input) {
  const bool wasi = input.target->architecture.platform == Platform::wasi;
  return fmt::format(
      build_script, fmt::arg("name", input.name), fmt::arg("folder", program_folder),
      fmt::arg("cc", wasi ? "${CC:-clang --target=wasm32-wasi} -msimd128" : "${CC:-cc}"),
      fmt::arg("link", wasi ? "-Wl,-z,stack-size=1048576" : "-pthread"),
      fmt::arg("extension", wasi ? ".wasm" : ""));
}

}  // namespace

void make_source(const PackageInput& input, const std::filesystem::path& out) {
  for (const char* suffix : {".c", ".h", ".c.weights"}) {
    copy_file_atomically(input.models[0].file(suffix), out / (input.name + suffix));
  }
  if (input.target->architecture.platform == Platform::bare_metal) return;
  write_program_sources(out / program_folder);

  const std::string text = build_script_for(input);
  AtomicFile script(out / program_folder / fmt::format("build-{}.sh", input.name),
                    /*executable=*/true);
  script.write(std::as_bytes(std::span(text)));
  script.commit();
}

}  // namespace hardtack
