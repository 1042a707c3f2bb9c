#pragma once

#include <filesystem>
#include <vector>

#include "import/file_details.h"
#include "import/import.h"
#include "import/nodes.h"
#include "import/onnx/proto.h"
#include "import/onnx/tensors.h"
#include "support/files.h"

namespace hardtack::onnx {

/// An ONNX file, parsed and cut as the options say, which must outlive it. See import/import.h for
/// what its methods give.
class ModelFile {
 public:
  ModelFile(std::filesystem::path path, MappedFile file, const ImportOptions& options);

  Model import() const;
  std::vector<DeclaredInput> inputs() const;
  std::vector<std::filesystem::path> files() const;
  FileDetails details() const;
  ModelNames names() const;
  std::vector<NodeResult> results() const;

 private:
  Model import_graph(const std::vector<DeclaredInput>& inputs) const;
  /// An input that --from makes.
  DeclaredInput declare_cut(const ValueInfoProto& info) const;
  /// What a tensor is in the model without its cuts.
  TensorType infer_type(std::string_view tensor) const;

  std::filesystem::path path_;
  MappedFile file_;
  const ImportOptions& options_;
  ModelProto proto_;
  TensorReader tensors_;
};

}  // namespace hardtack::onnx
