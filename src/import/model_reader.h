#pragma once

#include <filesystem>
#include <vector>

#include "import/file_details.h"
#include "import/import.h"
#include "import/nodes.h"

namespace hardtack {

/// A model of any format, parsed and cut as some options say. Each method stands behind a function
/// of import.h, file_details.h or nodes.h.
class ModelReader {
 public:
  virtual ~ModelReader() = default;

  virtual Model import() const = 0;
  virtual std::vector<DeclaredInput> inputs() const = 0;
  virtual std::vector<std::filesystem::path> files() const = 0;
  virtual FileDetails details() const = 0;
  virtual ModelNames names() const = 0;
  virtual std::vector<NodeResult> results() const = 0;
};

}  // namespace hardtack
