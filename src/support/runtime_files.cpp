#include "support/runtime_files.h"

#include "support/error.h"

namespace hardtack {

std::string_view runtime_file(std::string_view path) {
  for (const RuntimeFile& file : runtime_files()) {
    if (file.path == path) return file.text;
  }
  throw InternalError("runtime/{} was not embedded", path);
}

}  // namespace hardtack
