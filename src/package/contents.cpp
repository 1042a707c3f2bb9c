#include "package/contents.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "package/package.h"
#include "package/program_sources.h"

namespace hardtack {
namespace {

using FilesByPath = std::map<std::string, ManifestFile>;

FilesByPath by_path(const std::vector<ManifestFile>& files) {
  FilesByPath map;
  for (const ManifestFile& file : files) map[file.path] = file;
  return map;
}

bool comes_before(const ManifestPackage& a, const ManifestPackage& b) {
  const auto row = [](const ManifestPackage& package) {
    const std::span<const PackageKind> kinds = all_package_kinds();
    return std::ranges::find(kinds, package.kind, &PackageKind::name) - kinds.begin();
  };
  return std::tuple(row(a), a.kind, a.name) < std::tuple(row(b), b.kind, b.name);
}

/// All that decides a model's compiled code.
auto code_of(const ManifestModel& model) {
  return std::tie(model.source_sha256, model.options.cc, model.options.weights,
                  model.options.cuda_arch);
}

std::set<std::string> changed_models(const Manifest& old, const Manifest& added) {
  std::set<std::string> names;
  for (const ManifestModel& model : added.models) {
    const auto earlier = std::ranges::find(old.models, model.name, &ManifestModel::name);
    if (earlier == old.models.end()) continue;
    if (code_of(*earlier) != code_of(model)) names.insert(model.name);
  }
  return names;
}

bool is_in_program_folder(const std::string& path) {
  return path.starts_with(std::string(program_folder) + "/");
}

/// The program's sources serve every model, so newer ones spoil no package.
std::set<std::string> changed_files(const Manifest& old, const Manifest& added) {
  const FilesByPath before = by_path(all_files(old));
  std::set<std::string> paths;
  for (const ManifestFile& file : all_files(added)) {
    const auto earlier = before.find(file.path);
    const bool differs = earlier != before.end() && earlier->second.sha256 != file.sha256;
    if (differs && !is_in_program_folder(file.path)) paths.insert(file.path);
  }
  return paths;
}

/// But those may need files that an earlier hardtack did not write.
ManifestPackage with_newer_sources(ManifestPackage old, const Manifest& added) {
  std::set<std::string> paths(old.files.begin(), old.files.end());
  for (const ManifestPackage& package : added.packages) {
    if (package.kind != old.kind) continue;
    for (const std::string& path : package.files) {
      const bool is_source = path.ends_with(".c") || path.ends_with(".h");
      if (is_source && is_in_program_folder(path)) paths.insert(path);
    }
  }
  if (paths.size() > old.files.size()) old.files.assign(paths.begin(), paths.end());
  return old;
}

bool has_any(const std::vector<std::string>& items, const std::set<std::string>& wanted) {
  return std::ranges::any_of(items, [&](const std::string& item) { return wanted.contains(item); });
}

void put_model(Manifest& manifest, ManifestModel added) {
  const auto earlier = std::ranges::find(manifest.models, added.name, &ManifestModel::name);
  if (earlier == manifest.models.end()) {
    manifest.models.push_back(std::move(added));
    return;
  }
  const bool same_code = earlier->source_sha256 == added.source_sha256;
  if (added.compiler.empty() && same_code) added.compiler = earlier->compiler;
  *earlier = std::move(added);
}

}  // namespace

std::vector<ManifestFile> all_files(const Manifest& manifest) {
  FilesByPath distinct;
  for (const ManifestModel& model : manifest.models) distinct.merge(by_path(model.files));
  std::vector<ManifestFile> files;
  for (const auto& [path, file] : distinct) files.push_back(file);
  return files;
}

void derive_models_from_packages(Manifest& manifest, const std::vector<ManifestFile>& files) {
  const FilesByPath known = by_path(files);
  std::ranges::sort(manifest.packages, comes_before);
  for (ManifestModel& model : manifest.models) {
    std::set<std::string> paths;
    std::vector<std::string>& kinds = model.options.emit;
    kinds.clear();
    for (const ManifestPackage& package : manifest.packages) {
      if (std::ranges::count(package.models, model.name) == 0) continue;
      if (std::ranges::count(kinds, package.kind) == 0) kinds.push_back(package.kind);
      paths.insert(package.files.begin(), package.files.end());
    }
    model.files.clear();
    for (const auto& [path, file] : known) {
      if (paths.contains(path)) model.files.push_back(file);
    }
  }
  std::erase_if(manifest.models,
                [](const ManifestModel& model) { return model.options.emit.empty(); });
  std::ranges::sort(manifest.models, {}, &ManifestModel::name);
}

std::vector<ManifestPackage> merge(Manifest& manifest, const Manifest& added) {
  const std::set<std::string> models = changed_models(manifest, added);
  const std::set<std::string> paths = changed_files(manifest, added);
  std::vector<ManifestPackage> kept = added.packages;
  std::vector<ManifestPackage> removed;
  for (const ManifestPackage& old : manifest.packages) {
    const auto replaces = [&](const ManifestPackage& package) {
      return package.kind == old.kind && package.name == old.name;
    };
    const bool goes = std::ranges::any_of(added.packages, replaces) ||
                      has_any(old.models, models) || has_any(old.files, paths);
    if (goes) {
      removed.push_back(old);
    } else {
      kept.push_back(with_newer_sources(old, added));
    }
  }

  std::vector<ManifestFile> files = all_files(manifest);
  for (const ManifestFile& newer : all_files(added)) files.push_back(newer);
  for (const ManifestModel& model : added.models) put_model(manifest, model);
  manifest.target = added.target;
  manifest.packages = std::move(kept);
  derive_models_from_packages(manifest, files);
  return removed;
}

}  // namespace hardtack
