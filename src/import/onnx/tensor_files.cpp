#include "import/onnx/tensor_files.h"

#include "import/onnx/tensors.h"
#include "import/with_file.h"

namespace hardtack {

namespace fs = std::filesystem;

std::pair<std::string, Tensor> read_onnx_tensor(const fs::path& path) {
  return with_file(path, [&](const MappedFile& file) {
    const onnx::TensorProto proto = onnx::parse_tensor(file.text());
    return std::pair(std::string(proto.name), onnx::TensorReader(path, file).read(proto));
  });
}

std::optional<std::vector<Tensor>> read_onnx_tensors(const fs::path& path, PortKind kind) {
  return with_file(path, [&](const MappedFile& file) -> std::optional<std::vector<Tensor>> {
    const auto protos = onnx::parse_tensors(file.text(), is_sequence(kind), is_optional(kind));
    if (!protos) return std::nullopt;
    onnx::TensorReader reader(path, file);
    std::vector<Tensor> tensors;
    for (const onnx::TensorProto& proto : *protos) tensors.push_back(reader.read(proto));
    return tensors;
  });
}

}  // namespace hardtack
