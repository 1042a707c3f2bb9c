// source: NAME.c, NAME.h and the weights, with the sources of the executable in a subfolder.
#include <fmt/format.h>

#include "package/package.h"
#include "package/program_sources.h"
#include "support/files.h"

namespace hardtack {
namespace {

constexpr std::string_view build_script = R"(#!/bin/sh
# Builds the executable {name} with nothing but a C compiler.
cd "$(dirname "$0")/.." || exit
cc -O2 -ffp-contract=fast -DHARDTACK_DESCRIBE={name}_describe {name}.c {folder}/*.c -pthread -o {name}
)";

}  // namespace

void make_source(const PackageInput& input, const std::filesystem::path& out) {
  for (const char* suffix : {".c", ".h", ".c.weights"}) {
    copy_file_atomically(input.models[0].file(suffix), out / (input.name + suffix));
  }
  write_program_sources(out / program_folder);

  const std::string text =
      fmt::format(build_script, fmt::arg("name", input.name), fmt::arg("folder", program_folder));
  AtomicFile script(out / program_folder / fmt::format("build-{}.sh", input.name),
                    /*executable=*/true);
  script.write(std::as_bytes(std::span(text)));
  script.commit();
}

}  // namespace hardtack
