// NAME.c has the interface of every target's, so it becomes an ordinary executable.
#include "package/package.h"
#include "run/program_runner.h"
#include "run/solana/places.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/text.h"
#include "toolchain/c_toolchain.h"

namespace hardtack::solana {
namespace {

namespace fs = std::filesystem;

constexpr const char* source_suffixes[] = {".c", ".h", ".c.weights"};

fs::path source_of(const Built& built, const char* suffix) {
  fs::path file = built.folder / (built.model.name + suffix);
  if (fs::exists(file)) return file;
  throw UserError("{} is missing", printable(file.string())).with_hint("build the model again");
}

Built compile_natively(const Built& built) {
  const std::string& name = built.model.name;
  const Target target = host_target();
  const Cache cache = Cache::open();
  const CToolchain toolchain(target, "", cache);
  CacheKey key;
  key.add("off chain").add(toolchain.identity()).add(name);
  for (const char* suffix : source_suffixes) key.add(sha256_of_file(source_of(built, suffix)));

  const CacheFolder entry = cache.entry(key, [&](const fs::path& folder) {
    const Progress progress(fmt::format("Compiling {} for {}", name, this_machine));
    const CacheFolder scratch = cache.scratch();
    const ModelFiles files{.name = name, .folder = scratch.path, .description = built.model};
    for (const char* suffix : source_suffixes)
      copy_file_atomically(source_of(built, suffix), files.file(suffix));
    toolchain.compile_model(files.file(".c"), files.file(".o"));
    make_executable({name, {files}, &target, &toolchain, &cache, scratch.path}, folder);
  });
  Built native{
      .folder = entry.path, .target = target.name, .model = built.model, .lease = entry.lease};
  native.model.files = {{.path = name}};
  return native;
}

}  // namespace

Place native_place() {
  const Place here = program_place({.name = this_machine}, launch_here());
  return {here.location, [here](const Built& built) { return here.open(compile_natively(built)); }};
}

}  // namespace hardtack::solana
