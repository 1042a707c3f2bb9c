#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "support/files.h"

namespace hardtack {

/// An advisory lock between processes. It leaves no file behind, follows the folder when that is
/// renamed, and ends with the process however that ends.
class FolderLock {
 public:
  enum Mode : std::uint8_t {
    shared,
    exclusive,
    if_unused,  ///< Exclusive, but without waiting.
  };

  /// Gives nothing if there is no such folder, or if it is in use and the mode is if_unused. On a
  /// file system without locks, every folder counts as in use, and the other modes go ahead.
  static std::optional<FolderLock> take(const std::filesystem::path& folder, Mode mode);

 private:
  explicit FolderLock(Descriptor folder) : folder_(std::move(folder)) {}

  Descriptor folder_;
};

}  // namespace hardtack
