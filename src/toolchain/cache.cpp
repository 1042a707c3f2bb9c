#include "toolchain/cache.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/folder_lock.h"
#include "support/parse_number.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t default_megabytes = 4096;
constexpr const char* checksums_file = ".checksums";

// A scratch folder is locked a moment after it is made, so a young one may look abandoned.
constexpr std::chrono::minutes scratch_grace{1};

fs::path cache_root() {
  if (const auto folder = environment_variable("HARDTACK_CACHE")) return *folder;
  if (const auto folder = user_cache_folder()) return *folder / "hardtack";
  throw EnvironmentError("there is no place for the build cache, since HOME is not set")
      .with_hint("set HARDTACK_CACHE to a folder that you can write to");
}

std::int64_t cache_limit() {
  const std::optional<std::string> text = environment_variable("HARDTACK_CACHE_MB");
  if (!text) return default_megabytes << 20;
  const auto megabytes = parse_number<std::uint32_t>(*text);
  if (!megabytes) {
    throw UserError("HARDTACK_CACHE_MB is '{}', not a number", printable(*text))
        .with_hint("give the cache's limit in megabytes, such as {}", default_megabytes);
  }
  return std::int64_t{*megabytes} << 20;
}

std::string checksums(const fs::path& folder) {
  std::string lines;
  for (const fs::path& file : files_under(folder)) {
    if (file == checksums_file) continue;
    lines += fmt::format("{} {} {}\n", sha256_of_file(folder / file),
                         is_executable(folder / file) ? 'x' : '-', file.string());
  }
  return lines;
}

bool is_intact(const fs::path& entry) {
  try {
    return read_file(entry / checksums_file) == checksums(entry);
  } catch (const Error&) {
    return false;
  }
}

std::int64_t bytes_under(const fs::path& folder) {
  std::int64_t total = 0;
  for (const fs::path& file : files_under(folder)) {
    std::error_code gone;
    const std::uintmax_t bytes = fs::file_size(folder / file, gone);
    if (!gone) total += static_cast<std::int64_t>(bytes);
  }
  return total;
}

// Other processes add and remove folders meanwhile, so nothing here is an error.
std::vector<std::pair<fs::file_time_type, fs::path>> oldest_first(const fs::path& parent) {
  std::vector<std::pair<fs::file_time_type, fs::path>> folders;
  std::error_code error;
  for (const fs::directory_entry& folder : fs::directory_iterator(parent, error)) {
    const fs::file_time_type time = folder.last_write_time(error);
    if (!error) folders.emplace_back(time, folder.path());
  }
  std::ranges::sort(folders);
  return folders;
}

std::optional<CacheFolder> lease_entry(const fs::path& entry) {
  std::optional<FolderLock> lock = FolderLock::take(entry, FolderLock::shared);
  if (!lock || !is_intact(entry)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
  return CacheFolder{entry, std::make_shared<FolderLock>(std::move(*lock))};
}

/// Threads that want one entry take turns, so that only the first makes it.
class Turn {
 public:
  explicit Turn(fs::path entry) : entry_(std::move(entry)) {
    std::unique_lock lock(mutex);
    ended.wait(lock, [&] { return taken.insert(entry_).second; });
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock(mutex);
    taken.erase(entry_);
    ended.notify_all();
  }

 private:
  static inline std::mutex mutex;
  static inline std::condition_variable ended;
  static inline std::set<fs::path> taken;

  fs::path entry_;
};

}  // namespace

CacheKey::CacheKey() {
  static const std::string identity = sha256_of_file("/proc/self/exe");
  add(identity);
}

CacheKey& CacheKey::add(std::string_view text) {
  hash_.update(fmt::format("{}:", text.size()));
  hash_.update(text);
  return *this;
}

Cache Cache::open() { return {cache_root(), cache_limit()}; }

Cache::Cache(const fs::path& root, std::int64_t max_bytes)
    : entries_(fs::absolute(root) / "hardtack-entries"),
      scratch_(fs::absolute(root) / "hardtack-scratch"),
      max_bytes_(max_bytes) {}

CacheFolder Cache::entry(const CacheKey& key, const Fill& fill) const {
  const std::string name = key.hex();
  const fs::path place = entries_ / name;
  const Turn turn(place);
  if (std::optional<CacheFolder> found = lease_entry(place)) return *found;

  sweep_scratch();
  CacheFolder draft = scratch();
  fill(draft.path);
  write_file(draft.path / checksums_file, checksums(draft.path));

  std::error_code taken;
  fs::rename(draft.path, place, taken);
  if (taken) {  // By a process that was quicker, or by a damaged entry.
    if (std::optional<CacheFolder> found = lease_entry(place)) return *found;
    discard(place);
    fs::rename(draft.path, place, taken);
    if (taken) return draft;
  }
  // Measuring the whole cache takes longer than making a tiny entry, so few of those do it.
  if (bytes_under(place) > max_bytes_ / 4096 || name[0] == '0') evict();
  return {place, draft.lease};
}

CacheFolder Cache::scratch() const {
  struct Lease {
    TempFolder folder;
    std::optional<FolderLock> lock = FolderLock::take(folder.path(), FolderLock::shared);

    explicit Lease(const fs::path& parent) : folder(parent, "") {}
  };
  try {
    make_folders(entries_);
    make_folders(scratch_);
    const auto lease = std::make_shared<const Lease>(scratch_);
    return {lease->folder.path(), lease};
  } catch (const Error& error) {
    throw EnvironmentError("the build cache is not usable: {}", error.what())
        .with_hint("set HARDTACK_CACHE to a folder that you can write to");
  }
}

// The entry vanishes in one step, and is then removed at leisure.
void Cache::discard(const fs::path& entry) const {
  std::error_code already_gone;
  fs::rename(entry, scratch().path / "discarded", already_gone);
}

void Cache::evict() const {
  const auto entries = oldest_first(entries_);
  std::int64_t newer_bytes = 0;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    newer_bytes += bytes_under(entry->second);
    if (newer_bytes <= max_bytes_) continue;
    if (const auto lock = FolderLock::take(entry->second, FolderLock::if_unused))
      discard(entry->second);
  }
}

void Cache::sweep_scratch() const {
  for (const auto& [time, folder] : oldest_first(scratch_)) {
    if (fs::file_time_type::clock::now() - time < scratch_grace) break;
    if (const auto lock = FolderLock::take(folder, FolderLock::if_unused)) {
      std::error_code ignored;
      fs::remove_all(folder, ignored);
    }
  }
}

}  // namespace hardtack
