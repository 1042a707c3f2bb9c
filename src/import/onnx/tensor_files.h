// The .pb files in which ONNX's test data keeps one input or output.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/model.h"

namespace hardtack {

/// Reads a file that holds one ONNX TensorProto, giving its name and data.
std::pair<std::string, Tensor> read_onnx_tensor(const std::filesystem::path& path);

/// Reads a SequenceProto or an OptionalProto, as `kind` says. It gives nothing if that is absent.
std::optional<std::vector<Tensor>> read_onnx_tensors(const std::filesystem::path& path,
                                                     PortKind kind);

}  // namespace hardtack
