#pragma once

#include <string>

#include "import/file_details.h"

namespace hardtack {

/// A file's ports, labels and metadata as a JSON object, for runtime/python/ort/declaration.py.
std::string print_declaration(const FileDetails& details);

}  // namespace hardtack
