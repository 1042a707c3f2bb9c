// source, for a GPU: NAME.cu, NAME.h and the weights, a Makefile that builds the executable and the
// shared library from them, and NAME.py, which loads that library.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/runtime_bundle.h"
#include "package/package.h"
#include "package/program_sources.h"
#include "support/files.h"
#include "support/runtime_files.h"

namespace hardtack {

void make_cuda_source(const PackageInput& input, const std::filesystem::path& out) {
  for (const char* suffix : {".cu", ".h", ".cu.weights"})
    copy_file_atomically(input.models[0].file(suffix), out / (input.name + suffix));
  write_program_sources(out / program_folder);
  write_file(out / (input.name + ".py"), runtime_file("cuda/package/loader.py"));

  // One Makefile serves all the models of a folder. Each adds itself to it.
  write_file(out / "Makefile", RuntimeBundle().paste("cuda/package/models.mk"));
  write_file(out / program_folder / (input.name + ".mk"),
             fmt::format("$(eval $(call model,{},{}))\n", input.name,
                         fmt::join(input.target->gpu.capabilities, " ")));
}

}  // namespace hardtack
