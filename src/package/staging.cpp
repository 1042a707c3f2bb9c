#include "package/staging.h"

#include <cerrno>
#include <fstream>

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".hardtack-staging-";

/// Removes what killed builds have left.
TempFolder only_staging_folder(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().native().starts_with(staging_prefix))
      fs::remove_all(entry, ignored);
  }
  return {folder, staging_prefix};
}

void remove_stale_file(const fs::path& folder, const fs::path& file) {
  std::error_code ignored;
  const fs::path expected = (fs::canonical(folder, ignored) / file).parent_path();
  const fs::path parent = fs::canonical((folder / file).parent_path(), ignored);
  if (parent != expected) return;  // A link leads elsewhere.
  // A folder goes only if it is empty.
  for (fs::path part = file; !part.empty(); part = part.parent_path())
    fs::remove(folder / part, ignored);
}

bool are_the_same(const fs::path& a, const fs::path& b) {
  std::error_code error;
  if (fs::is_symlink(a, error) || fs::is_symlink(b, error))
    return fs::read_symlink(a, error) == fs::read_symlink(b, error);
  if (fs::file_size(a, error) != fs::file_size(b, error)) return false;
  // Streams, since to map two files of weights would take twice their memory.
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  std::string left(1 << 16, '\0');
  std::string right = left;
  while (first && second && left == right) {
    first.read(left.data(), std::ssize(left));
    second.read(right.data(), std::ssize(right));
  }
  return first.eof() && second.eof() && left == right;
}

}  // namespace

Staging::DeferredSignals::DeferredSignals() {
  sigset_t deferred;
  sigemptyset(&deferred);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&deferred, signal);
  pthread_sigmask(SIG_BLOCK, &deferred, &before_);
}

Staging::DeferredSignals::~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

Staging::Staging(const fs::path& folder) : folder_(folder), drafts_(only_staging_folder(folder)) {}

void Staging::copy(const fs::path& source, const std::string& path) {
  copy_file_atomically(source, add(path));
}

void Staging::link(const std::string& target, const std::string& path) {
  const fs::path link = add(path);
  std::error_code error;
  fs::create_symlink(target, link, error);
  if (error) throw_file_error("make the link", link, error.value());
}

fs::path Staging::add(const std::string& path) {
  if (fs::is_directory(folder_ / path)) throw_file_error("write", folder_ / path, EISDIR);
  make_folders((folder_ / path).parent_path());
  make_folders((drafts_.path() / path).parent_path());
  paths_.push_back(path);
  return drafts_.path() / path;
}

void Staging::commit(std::set<std::string> stale) {
  for (const std::string& path : paths_) stale.erase(path);
  std::vector<std::string> changing;
  for (std::size_t i = paths_.size(); i-- > 1;) {
    if (!are_the_same(drafts_.path() / paths_[i], folder_ / paths_[i]))
      changing.push_back(paths_[i]);
  }
  std::error_code not_there;
  for (const std::string& path : changing) fs::remove(folder_ / path, not_there);
  for (const std::string& path : stale) remove_stale_file(folder_, path);
  for (const std::string& path : paths_) {
    make_folders((folder_ / path).parent_path());
    rename_file(drafts_.path() / path, folder_ / path);
  }
}

}  // namespace hardtack
