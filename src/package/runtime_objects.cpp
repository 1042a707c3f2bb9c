#include "package/runtime_objects.h"

#include "package/program_sources.h"
#include "support/files.h"
#include "support/parallel.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_compilers = 8;

std::vector<fs::path> files_with(std::string_view extension, const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::path& file : files_under(folder)) {
    if (file.extension() == extension && file != "main.c") files.push_back(folder / file);
  }
  return files;
}

}  // namespace

RuntimeObjects compile_runtime(const PackageInput& input, const std::vector<std::string>& prefixes,
                               const std::vector<std::string>& flags) {
  CacheKey key;
  key.add("runtime").add(input.toolchain->identity());
  for (const std::string& prefix : prefixes) key.add(prefix);
  for (const std::string& flag : flags) key.add(flag);

  const CacheFolder entry = input.cache->entry(key, [&](const fs::path& folder) {
    write_runtime_sources(prefixes, folder);
    const std::vector<fs::path> sources = files_with(".c", folder);
    run_in_parallel(sources.size(), max_compilers, [&](std::size_t i) {
      const fs::path object = fs::path(sources[i]).replace_extension(".o");
      input.toolchain->compile_program(sources[i], object, flags);
    });
  });
  return {entry, files_with(".o", entry.path)};
}

}  // namespace hardtack
