#include "driver/target_build.h"

#include <algorithm>

#include "driver/build_checks.h"
#include "driver/calibration.h"
#include "driver/describe.h"
#include "driver/plugins.h"
#include "package/contents.h"
#include "package/licence.h"
#include "support/error.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

bool need_compiler(const std::vector<PackageKind>& kinds) {
  return std::ranges::any_of(kinds, &PackageKind::needs_compiler);
}

bool has_plugins(const std::vector<PackageKind>& kinds) { return has_kind(kinds, "tensorrt"); }

std::string fingerprint(const Target& target) {
  std::string text =
      fmt::format("{} {} {} {} {} {} {} {}", target.name, target.cpu, target.architecture.triple,
                  target.zig_cpu, target.hwcap, target.l1_bytes, target.l2_bytes, target.isa.name);
  for (const Isa& isa : target.faster_isas) text += fmt::format(" {}", isa.name);
  return text;
}

/// Gives the paths of the files, relative to either folder. Packages may share a file, if it is the
/// same.
std::vector<std::string> move_files(const fs::path& from, const fs::path& to) {
  std::vector<std::string> paths;
  for (const fs::path& file : files_under(from)) {
    if (fs::exists(to / file) && sha256_of_file(to / file) != sha256_of_file(from / file)) {
      throw UserError("two kinds of package would both be called {}", file.string())
          .with_hint("choose another name with --name");
    }
    make_folders((to / file).parent_path());
    rename_file(from / file, to / file);
    paths.push_back(file.string());
  }
  return paths;
}

}  // namespace

TargetBuild::TargetBuild(std::span<const ModelSource> sources, const BuildOptions& options)
    : options_(options),
      target_(target_for(sources.front(), options.target)),
      kinds_(choose_package_kinds(options.kinds, options.target)),
      joint_name_(joint_name(sources, options.name, kinds_)),
      cache_(Cache::open()) {
  check_build(sources, options, kinds_);
  if (has_plugins(kinds_)) tensorrt_ = tensorrt::find_installation(options.tensorrt, target_);
  if (need_compiler(kinds_) || tensorrt_)
    toolchain_ = make_toolchain(target_, options.cc, sources.front().cuda, cache_);
}

std::vector<CachedPackages> TargetBuild::run(std::span<const HashedModel> models,
                                             const StepReporter& report) {
  std::vector<CachedPackages> results;
  for (const Group& group : groups(models)) {
    CachedPackages result;
    for (const HashedModel& model : group.models) result.models.push_back(model.name());
    result.folder = cache_.entry(key(group), [&](const fs::path& folder) {
      result.was_there = false;
      make(group, folder, report);
    });
    results.push_back(std::move(result));
  }
  compiled_.clear();
  scratch_.clear();
  return results;
}

bool TargetBuild::can_separate_weights() const {
  return std::ranges::all_of(kinds_, can_read_weights);
}

// What holds one model has an entry to itself, and so is found again whatever it is built with.
std::vector<TargetBuild::Group> TargetBuild::groups(std::span<const HashedModel> models) const {
  if (models.size() == 1) return {{joint_name_, models, kinds_}};
  std::vector<PackageKind> single;
  std::vector<PackageKind> joint;
  for (const PackageKind& kind : kinds_) (kind.one_for_each_model ? single : joint).push_back(kind);
  std::vector<Group> groups;
  for (std::size_t i = 0; i < models.size() && !single.empty(); ++i)
    groups.push_back({models[i].name(), models.subspan(i, 1), single});
  if (!joint.empty()) groups.push_back({joint_name_, models, joint});
  return groups;
}

CacheKey TargetBuild::key(const Group& group) const {
  CacheKey key;
  key.add(group.name).add(fingerprint(options_.target)).add(options_.runtime_version);
  const glow::BundleOptions& bundle = options_.bundle;
  key.add(to_string(bundle.api)).add(bundle.network_name).add(bundle.entry_name);
  key.add(fmt::format("{} {}", options_.enclave.threads, options_.enclave.workers));
  key.add(options_.image);
  key.add(toolchain_ ? toolchain_->identity() : "").add(tensorrt_ ? tensorrt_->identity() : "");
  for (const PackageKind& kind : group.kinds) key.add(kind.name).add(kind.stands_in_for);
  for (const HashedModel& model : group.models) {
    key.add(model.name()).add(model.digest());
    key.add(model.source().probe ? model.source().probe->key : "");
    key.add(fingerprint(describe_options(model.source(), options_)));
    // A .pt2 file has ranges that its conversion lacks, and no option lists a later piece's.
    for (const ModelSource& piece : model.source().converted_pieces)
      key.add(fingerprint(describe_options(piece, options_)));
  }
  return key;
}

const ModelFiles& TargetBuild::files_of(const HashedModel& model, const StepReporter& report) {
  if (const auto found = compiled_.find(model.name()); found != compiled_.end())
    return found->second;
  scratch_.push_back(cache_.scratch());
  const bool is_for_bundle = kinds_.size() == 1 && kinds_[0].name == "glow";
  const ModelDemands demands{.separate_weights = options_.separate_weights,
                             .is_for_enclave = has_enclave(kinds_)};
  const fs::path& folder = scratch_.back().path;
  ModelFiles files = has_plugins(kinds_) ? build_plugins(model, options_.plugins, options_.target,
                                                         toolchain_.get(), folder, report)
                                         : build_model(model, options_.target, toolchain_.get(),
                                                       is_for_bundle, folder, report, demands);
  files.source = model.source().path;
  files.import = &model.source().import;
  files.description.options = describe_options(model.source(), options_);
  if (needs_calibration(model.source(), options_.target)) {
    files.description.accuracy = model.source().calibration->accuracy;
    write_file(files.file(record_suffix), print_record(*model.source().calibration));
  }
  return compiled_[model.name()] = std::move(files);
}

void TargetBuild::make(const Group& group, const fs::path& out, const StepReporter& report) {
  PackageInput input{.name = group.name,
                     .target = &target_,
                     .toolchain = toolchain_.get(),
                     .cache = &cache_,
                     .runtime_version = options_.runtime_version,
                     .bundle = options_.bundle,
                     .tensorrt = tensorrt_ ? &*tensorrt_ : nullptr,
                     .enclave = options_.enclave,
                     .separate_weights = options_.separate_weights,
                     .image = options_.image,
                     .kinds = options_.kinds};
  Manifest manifest{.target = options_.target.name};
  std::vector<std::string> names;
  for (const HashedModel& model : group.models) {
    input.models.push_back(files_of(model, report));
    manifest.models.push_back(input.models.back().description);
    names.push_back(model.name());
  }
  for (const PackageKind& kind : group.kinds) {
    report(fmt::format("Packaging {} as {}", group.name, kind.name));
    const CacheFolder scratch = cache_.scratch();
    const CacheFolder made = cache_.scratch();
    input.scratch = scratch.path;
    kind.make(input, made.path);
    write_own_licence(made.path);
    for (const ModelFiles& model : input.models) {
      const fs::path record = model.file(record_suffix);
      if (model.description.accuracy) copy_file_atomically(record, made.path / record.filename());
    }
    // A folder holds one stand-in for each runtime, whatever its models are.
    const std::string name(kind.stands_in_for.empty() ? group.name : kind.stands_in_for);
    manifest.packages.push_back({std::string(kind.name), name, names, move_files(made.path, out),
                                 kind.links != nullptr ? kind.links() : Links()});
  }
  for (const HashedModel& model : group.models) model.check_unchanged();  // A kind may read it.
  derive_models_from_packages(manifest, describe_files(out));
  write_manifest(out, manifest);
}

}  // namespace hardtack
