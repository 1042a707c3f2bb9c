// exe: NAME, the model and the generic program of runtime/program.
#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "package/package.h"
#include "package/program_sources.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr unsigned max_compilers = 8;

void compile_common_objects(const Toolchain& toolchain, const fs::path& sources,
                            const fs::path& out) {
  std::vector<fs::path> files = files_under(sources);
  std::erase_if(files,
                [](const fs::path& file) { return file.extension() != ".c" || file == "main.c"; });
  std::atomic<std::size_t> next = 0;
  const auto compile_some = [&] {
    for (std::size_t i = next++; i < files.size(); i = next++) {
      toolchain.compile_program(sources / files[i], (out / files[i]).replace_extension(".o"));
    }
  };
  std::vector<std::future<void>> compilers(
      std::clamp(std::thread::hardware_concurrency(), 1U, max_compilers));
  for (std::future<void>& compiler : compilers)
    compiler = std::async(std::launch::async, compile_some);
  for (std::future<void>& compiler : compilers) compiler.get();
}

}  // namespace

void make_executable(const PackageInput& input, const fs::path& out) {
  const Toolchain& toolchain = *input.toolchain;
  const fs::path sources = input.scratch / program_folder;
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
  objects.push_back(input.models[0].file(".o"));
  toolchain.link_executable(objects, out / input.name);
}

}  // namespace hardtack
