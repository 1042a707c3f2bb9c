// exe: NAME, the model and the generic program of runtime/program.
#include <vector>

#include "package/package.h"
#include "package/program_sources.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

void compile_common_objects(const Toolchain& toolchain, const fs::path& sources,
                            const fs::path& out) {
  for (const fs::path& file : files_under(sources)) {
    if (file.extension() != ".c" || file == "main.c") continue;
    toolchain.compile_program(sources / file, (out / file).replace_extension(".o"));
  }
}

}  // namespace

void make_executable(const PackageInput& input, const fs::path& out) {
  const Toolchain& toolchain = *input.toolchain;
  const fs::path sources = input.folder / program_folder;
  write_program_sources(sources);

  const CacheFolder common = input.cache->entry(
      CacheKey().add("program").add(toolchain.identity()),
      [&](const fs::path& folder) { compile_common_objects(toolchain, sources, folder); });
  toolchain.compile_program(sources / "main.c", sources / "main.o",
                            {"-DHARDTACK_DESCRIBE=" + input.name + "_describe"});

  std::vector<fs::path> objects = {sources / "main.o"};
  for (const fs::path& file : files_under(common.path)) {
    if (file.extension() == ".o") objects.push_back(common.path / file);
  }
  objects.push_back(input.file(".o"));
  toolchain.link_executable(objects, out / input.name);
}

}  // namespace hardtack
