#include "package/install.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <set>

#include "package/contents.h"
#include "support/error.h"
#include "support/files.h"
#include "support/folder_lock.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".hardtack-staging-";

/// Holds Ctrl-C and the like back until the end of a scope.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t deferred;
    sigemptyset(&deferred);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&deferred, signal);
    pthread_sigmask(SIG_BLOCK, &deferred, &before_);
  }
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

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

void make_link(const fs::path& link, const std::string& target) {
  std::error_code error;
  fs::create_symlink(target, link, error);
  if (error) throw_file_error("make the link", link, error.value());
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

void remove_abandoned_staging(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().native().starts_with(staging_prefix))
      fs::remove_all(entry, ignored);
  }
}

void remove_stale_file(const fs::path& folder, const fs::path& file) {
  std::error_code ignored;
  const fs::path parent = (folder / file).parent_path();
  const fs::path expected = (fs::canonical(folder, ignored) / file).parent_path();
  if (fs::canonical(parent, ignored) != expected) return;  // A link leads elsewhere.
  fs::remove(folder / file, ignored);
  if (file.has_parent_path()) fs::remove(parent, ignored);  // Only if it is empty.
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

  const DeferredSignals deferred;
  remove_abandoned_staging(destination);
  const TempFolder staging(destination, staging_prefix);
  for (const auto& [path, source] : arriving) {
    if (fs::is_directory(destination / path)) throw_file_error("write", destination / path, EISDIR);
    make_folders((destination / path).parent_path());
    make_folders((staging.path() / path).parent_path());
    copy_file_atomically(source, staging.path() / path);
  }
  for (const auto& [path, target] : listed_links(added)) {
    if (fs::is_directory(destination / path)) throw_file_error("write", destination / path, EISDIR);
    make_link(staging.path() / path, target);
  }
  write_manifest(staging.path(), manifest);

  for (const std::string& path : listed_paths(added))
    rename_file(staging.path() / path, destination / path);
  rename_file(staging.path() / manifest_file, destination / manifest_file);
  for (const std::string& path : stale) remove_stale_file(destination, path);
  for (const ManifestPackage& package : removed) tell_of_other_models(package, added, destination);
  return added;
}

}  // namespace hardtack
