#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "support/files.h"

namespace hardtack {

/// Writes a zip archive whose bytes depend only on its members. They are stored as they are:
/// weights hardly shrink, and a small machine unpacks them sooner so.
class ZipWriter {
 public:
  /// Sizes and offsets from `wide_from` up take their zip64 form. Old readers take the 32-bit form
  /// for signed.
  explicit ZipWriter(const std::filesystem::path& path, std::uint64_t wide_from = 1U << 31)
      : file_(path), wide_from_(wide_from) {}

  /// No copy of `content` is made.
  void add(std::string_view name, std::string_view content, bool is_executable = false);
  void commit();

 private:
  void write(std::string_view bytes);

  AtomicFile file_;
  std::uint64_t wide_from_;
  std::uint64_t offset_ = 0;
  std::uint64_t count_ = 0;
  std::string directory_;
};

}  // namespace hardtack
