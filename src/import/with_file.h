#pragma once

#include <filesystem>

#include "support/error.h"
#include "support/files.h"

namespace hardtack {

/// Gives what `read` makes of the file, and names the file in any error.
template <typename Read>
auto with_file(const std::filesystem::path& path, const Read& read) {
  const MappedFile file(path);
  try {
    return read(file);
  } catch (Error& error) {
    error.add_context(path.string());
    throw;
  }
}

}  // namespace hardtack
