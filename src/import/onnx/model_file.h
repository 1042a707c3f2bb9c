#pragma once

#include <filesystem>
#include <vector>

#include "import/model_reader.h"
#include "import/onnx/proto.h"
#include "import/onnx/tensors.h"
#include "support/files.h"

namespace hardtack::onnx {

/// An ONNX file, parsed and cut as the options say, which must outlive it.
class ModelFile final : public ModelReader {
 public:
  ModelFile(std::filesystem::path path, MappedFile file, const ImportOptions& options);

  Model import() const override;
  std::vector<DeclaredInput> inputs() const override;
  std::vector<std::filesystem::path> files() const override;
  FileDetails details() const override;
  ModelNames names() const override;
  std::vector<NodeResult> results() const override;

 private:
  Model import_graph(const std::vector<DeclaredInput>& inputs) const;
  /// An input that --from makes.
  DeclaredInput declare_cut(const ValueInfoProto& info) const;

  std::filesystem::path path_;
  MappedFile file_;
  const ImportOptions& options_;
  ModelProto proto_;
  TensorReader tensors_;
};

}  // namespace hardtack::onnx
