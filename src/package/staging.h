#pragma once

#include <csignal>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "support/files.h"

namespace hardtack {

/// Changes several files of a folder together: all are copied in before any takes its place. It
/// holds Ctrl-C and the like back while it lasts. Its user must hold the folder's lock.
class Staging {
 public:
  explicit Staging(const std::filesystem::path& folder);

  // Each `path` is relative to the folder.
  void copy(const std::filesystem::path& source, const std::string& path);
  void link(const std::string& target, const std::string& path);
  /// Gives the place where the caller is to write that file.
  std::filesystem::path add(const std::string& path);

  /// Removes the files that are about to change, those of `stale` that nothing replaces, and the
  /// folders that this leaves empty. Then it moves the new files to their places in the order in
  /// which they came. So even SIGKILL leaves no old file beside a new one. The first file is never
  /// missing, nor is one that stays the same.
  void commit(std::set<std::string> stale);

 private:
  class DeferredSignals {
   public:
    DeferredSignals();
    ~DeferredSignals();

   private:
    sigset_t before_;
  };

  DeferredSignals deferred_;
  std::filesystem::path folder_;
  TempFolder drafts_;
  std::vector<std::string> paths_;
};

}  // namespace hardtack
