#include "driver/build.h"

#include <unistd.h>

#include <algorithm>

#include "driver/images.h"
#include "driver/limits.h"
#include "driver/target_build.h"
#include "package/install.h"
#include "package/oci/names.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/progress.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

std::vector<HashedModel> hash_models(std::span<const ModelSource> sources) {
  std::vector<HashedModel> models;
  for (const ModelSource& source : sources) {
    const Progress progress("Reading " + source.given_path().filename().string());
    models.emplace_back(source);
  }
  return models;
}

/// How many builds fit in half of the machine's memory. The peak is the C compiler's, which holds
/// several copies of the weights.
std::size_t builds_that_fit(std::span<const HashedModel> models) {
  constexpr std::uintmax_t compiler_bytes = 400 << 20;
  constexpr std::uintmax_t copies = 6;
  std::uintmax_t largest = 0;
  for (const HashedModel& model : models) largest = std::max(largest, model.bytes());
  const auto memory =
      static_cast<std::uintmax_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
  return std::max<std::uintmax_t>(1, memory / 2 / (compiler_bytes + copies * largest));
}

/// The size of the packed weights is known only once they are planned, which costs little.
std::vector<CachedPackages> embed_or_separate(TargetBuild& build,
                                              std::span<const ModelSource> sources,
                                              BuildOptions options,
                                              std::span<const HashedModel> models,
                                              const StepReporter& report) {
  try {
    return build.run(models, report);
  } catch (const WeightsTooLargeToEmbed&) {
    if (!build.can_separate_weights()) throw;
  }
  note("The weights are too large to embed. Give the program its .weights file with --weights.");
  options.separate_weights = true;
  return TargetBuild(sources, options).run(models, report);
}

/// For each target, its packages.
std::vector<std::vector<CachedPackages>> fill_cache(std::span<const ModelSource> sources,
                                                    std::span<const BuildOptions> targets) {
  HT_ASSERT(!sources.empty());
  std::vector<TargetBuild> builds;
  for (const BuildOptions& options : targets) {
    builds.emplace_back(sources, options);
    if (!options.image.empty()) oci::check_reference(options.image);
  }
  const std::vector<HashedModel> models = hash_models(sources);

  std::vector<std::vector<CachedPackages>> results(targets.size());
  run_in_parallel(targets.size(), builds_that_fit(models), [&](std::size_t i) {
    const std::string& target = targets[i].target.name;
    const bool several = targets.size() > 1;
    const std::string label =
        several ? fmt::format("[{}/{}] {}: ", i + 1, targets.size(), target) : "";
    Progress progress(label + "Looking in the cache");
    try {
      const auto report = [&](std::string_view step) { progress.step(label + std::string(step)); };
      results[i] = embed_or_separate(builds[i], sources, targets[i], models, report);
    } catch (Error& error) {
      if (several) error.add_context("for " + target);
      throw;
    }
  });
  return results;
}

bool all_were_there(const std::vector<CachedPackages>& entries, const std::string& model) {
  return std::ranges::all_of(entries, [&](const CachedPackages& entry) {
    return entry.was_there || std::ranges::count(entry.models, model) == 0;
  });
}

}  // namespace

std::vector<Built> build(std::span<const ModelSource> models, std::span<const BuildOptions> targets,
                         const fs::path& out) {
  const std::vector<std::vector<CachedPackages>> cached = fill_cache(models, targets);
  const BuildImages images(targets, cached, out);
  std::vector<Built> results;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const fs::path folder = out / targets[i].folder_name();
    std::vector<fs::path> entries;
    for (const CachedPackages& entry : cached[i]) entries.push_back(entry.folder.path);
    const Manifest installed = install(entries, folder);
    for (const ModelSource& source : models) {
      const std::string name = model_name(source);
      results.push_back({.folder = folder,
                         .target = installed.target,
                         .model = *std::ranges::find(installed.models, name, &ManifestModel::name),
                         .from_cache = all_were_there(cached[i], name),
                         .image = images.of_target(i)});
    }
  }
  const std::optional<BuiltImage> index = images.update_indices();
  for (Built& built : results) built.index = index;
  return results;
}

std::vector<Built> build_in_cache(const ModelSource& model, std::span<const BuildOptions> targets) {
  std::vector<Built> results;
  for (const std::vector<CachedPackages>& entries : fill_cache({&model, 1}, targets)) {
    Built& built = results.emplace_back(open_built(entries[0].folder.path));
    built.from_cache = entries[0].was_there;
    built.lease = entries[0].folder.lease;
  }
  return results;
}

Built build_in_cache(const ModelSource& model, const BuildOptions& options) {
  return build_in_cache(model, {&options, 1})[0];
}

}  // namespace hardtack
