#include "package/install.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <set>

#include "package/manifest.h"
#include "support/files.h"
#include "support/folder_lock.h"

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
  for (const ManifestModel& model : manifest.models) {
    for (const ManifestFile& file : model.files) paths.insert(file.path);
  }
  return paths;
}

/// Packages that were made earlier from the very same code are still good.
void keep_packages(const ManifestModel& old, const fs::path& folder, ManifestModel& added) {
  const auto exists = [&](const ManifestFile& file) { return fs::exists(folder / file.path); };
  if (old.source_sha256 != added.source_sha256 || old.options.cc != added.options.cc ||
      !std::ranges::all_of(old.files, exists)) {
    return;
  }
  for (const ManifestFile& file : old.files) {
    if (std::ranges::count(added.files, file.path, &ManifestFile::path) == 0)
      added.files.push_back(file);
  }
  std::ranges::sort(added.files, {}, &ManifestFile::path);
  std::vector<std::string>& kinds = added.options.emit;
  for (const std::string& kind : old.options.emit) {
    if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  }
  if (added.compiler.empty()) added.compiler = old.compiler;
}

void add_model(Manifest& manifest, const fs::path& folder, ManifestModel added) {
  const auto earlier = std::ranges::find(manifest.models, added.name, &ManifestModel::name);
  if (earlier != manifest.models.end()) keep_packages(*earlier, folder, added);
  std::erase_if(manifest.models, [&](const ManifestModel& old) { return old.name == added.name; });
  for (ManifestModel& other : manifest.models) {  // Models share the program's sources.
    for (ManifestFile& file : other.files) {
      const auto newer = std::ranges::find(added.files, file.path, &ManifestFile::path);
      if (newer != added.files.end()) file = *newer;
    }
  }
  manifest.models.push_back(std::move(added));
  std::ranges::sort(manifest.models, {}, &ManifestModel::name);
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

void install(std::span<const fs::path> sources, const fs::path& destination) {
  make_folders(destination);
  const auto lock = FolderLock::take(destination, FolderLock::exclusive);
  if (!lock) throw_file_error("open", destination, errno);
  Manifest manifest;
  if (fs::exists(destination / manifest_file)) manifest = read_manifest(destination);
  std::set<std::string> stale = listed_files(manifest);

  std::map<std::string, fs::path> arriving;
  for (const fs::path& source : sources) {
    const Manifest added = read_manifest(source);
    manifest.target = added.target;
    for (const ManifestModel& model : added.models) add_model(manifest, destination, model);
    for (const std::string& path : listed_files(added)) arriving[path] = source / path;
  }
  for (const std::string& path : listed_files(manifest)) stale.erase(path);

  const DeferredSignals deferred;
  remove_abandoned_staging(destination);
  const TempFolder staging(destination, staging_prefix);
  for (const auto& [path, source] : arriving) {
    if (fs::is_directory(destination / path)) throw_file_error("write", destination / path, EISDIR);
    make_folders((destination / path).parent_path());
    make_folders((staging.path() / path).parent_path());
    copy_file_atomically(source, staging.path() / path);
  }
  write_manifest(staging.path(), manifest);

  for (const auto& [path, source] : arriving)
    rename_file(staging.path() / path, destination / path);
  rename_file(staging.path() / manifest_file, destination / manifest_file);
  for (const std::string& path : stale) remove_stale_file(destination, path);
}

}  // namespace hardtack
