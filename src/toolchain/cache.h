// The build cache: folders that never change, each under a hash of all that went into it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "support/sha256.h"

namespace hardtack {

/// A hash of a list of texts. It starts from the identity of this hardtack, so a new release, or a
/// rebuilt one, never takes an older one's results.
class CacheKey {
 public:
  CacheKey();
  CacheKey& add(std::string_view text);
  std::string hex() const { return hash_.hex(); }

 private:
  Sha256 hash_;
};

/// A folder in the cache. No process removes it while the lease is held.
struct CacheFolder {
  std::filesystem::path path;
  std::shared_ptr<const void> lease;
};

/// Any number of threads and processes may use one cache, and be killed at any moment: an entry
/// appears by a rename when it is whole, and its files are checked against their hashes whenever it
/// is used.
class Cache {
 public:
  using Fill = std::function<void(const std::filesystem::path& folder)>;

  /// Where HARDTACK_CACHE says, or else in the XDG cache folder. HARDTACK_CACHE_MB is its limit.
  static Cache open();
  Cache(const std::filesystem::path& root, std::int64_t max_bytes);

  std::filesystem::path root() const { return entries_.parent_path(); }

  /// Gives the entry, first calling `fill` to make it if it is missing or damaged. Adding one
  /// evicts those that were used longest ago, as far as the limit demands.
  CacheFolder entry(const CacheKey& key, const Fill& fill) const;

  /// An empty folder that goes with its lease. If the process is killed, a later one removes it.
  CacheFolder scratch() const;

 private:
  void discard(const std::filesystem::path& entry) const;
  void evict() const;
  void sweep_scratch() const;

  std::filesystem::path entries_;
  std::filesystem::path scratch_;
  std::int64_t max_bytes_;
};

}  // namespace hardtack
