#pragma once

#include <span>
#include <string_view>

namespace hardtack {

/// A file of runtime/, compiled into hardtack.
struct RuntimeFile {
  std::string_view path;  ///< Relative to runtime/, as runtime files include each other.
  std::string_view text;
};

std::span<const RuntimeFile> runtime_files();

std::string_view runtime_file(std::string_view path);

}  // namespace hardtack
