#pragma once

#include <filesystem>
#include <vector>

#include "import/import.h"
#include "import/onnx/proto.h"
#include "support/files.h"

namespace hardtack::onnx {

/// An ONNX file, parsed. See import/import.h for what its methods give.
class ModelFile {
 public:
  ModelFile(std::filesystem::path path, MappedFile file);

  Model import(const ImportOptions& options) const;
  std::vector<DeclaredInput> inputs() const;
  std::vector<std::filesystem::path> files() const;

 private:
  std::filesystem::path path_;
  MappedFile file_;
  ModelProto proto_;
};

}  // namespace hardtack::onnx
