#include "package/install.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "package/contents.h"
#include "package/staging.h"
#include "support/error.h"
#include "support/files.h"
#include "support/folder_lock.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

std::set<std::string> listed_files(const Manifest& manifest) {
  std::set<std::string> paths;
  for (const ManifestFile& file : all_files(manifest)) paths.insert(file.path);
  return paths;
}

Links listed_links(const Manifest& manifest) {
  Links links;
  for (const ManifestPackage& package : manifest.packages)
    links.insert(package.links.begin(), package.links.end());
  return links;
}

std::set<std::string> listed_paths(const Manifest& manifest) {
  std::set<std::string> paths = listed_files(manifest);
  for (const auto& [path, target] : listed_links(manifest)) paths.insert(path);
  return paths;
}

void forget_incomplete_packages(Manifest& manifest, const fs::path& folder) {
  std::set<std::string> present = listed_files(manifest);
  std::erase_if(present, [&](const std::string& path) { return !fs::exists(folder / path); });
  const auto is_missing = [&](const std::string& path) { return !present.contains(path); };
  std::erase_if(manifest.packages, [&](const ManifestPackage& package) {
    return std::ranges::any_of(package.files, is_missing);
  });
}

/// Nobody expects a build to take anything from a model that it was not given.
void tell_of_other_models(const ManifestPackage& removed, const Manifest& added,
                          const fs::path& folder) {
  const auto is_added = [&](const std::string& name) {
    return std::ranges::count(added.models, name, &ManifestModel::name) > 0;
  };
  if (std::ranges::all_of(removed.models, is_added)) return;
  note(printable(fmt::format("This build outdates the {} package of {} in {}, so that is removed.",
                             removed.kind, fmt::join(removed.models, " and "), folder.string())));
}

}  // namespace

Manifest install(std::span<const fs::path> sources, const fs::path& destination) {
  make_folders(destination);
  const auto lock = FolderLock::take(destination, FolderLock::exclusive);
  if (!lock) throw_file_error("open", destination, errno);
  Manifest manifest;
  if (fs::exists(destination / manifest_file)) manifest = read_manifest(destination);
  std::set<std::string> stale = listed_paths(manifest);
  forget_incomplete_packages(manifest, destination);

  Manifest added;
  std::map<std::string, fs::path> arriving;
  for (const fs::path& source : sources) {
    const Manifest part = read_manifest(source);
    merge(added, part);
    for (const std::string& path : listed_files(part)) arriving[path] = source / path;
  }
  const std::vector<ManifestPackage> removed = merge(manifest, added);
  for (const std::string& path : listed_paths(manifest)) stale.erase(path);

  Staging staging(destination);
  // First, so that whatever is there is listed, and with the hash that it has.
  write_manifest(staging.add(manifest_file).parent_path(), manifest);
  // By their names, an image's blobs arrive before the index.json that leads to them.
  for (const auto& [path, source] : arriving) staging.copy(source, path);
  for (const auto& [path, target] : listed_links(added)) staging.link(target, path);
  staging.commit(stale);
  for (const ManifestPackage& package : removed) tell_of_other_models(package, added, destination);
  return added;
}

}  // namespace hardtack
