// --op: an operator that the user defines becomes one more function of the model.
#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "import/import.h"
#include "import/onnx/proto.h"
#include "import/onnx/tensors.h"

namespace hardtack::onnx {

/// Adds a function for each definition, and those that its file holds besides. The file's function
/// of that name is the body or, if it has none, its graph. The files are added to `tensors`; that
/// and `definitions` must outlive the model.
void add_definitions(ModelProto& model, std::span<const OperatorDefinition> definitions,
                     TensorReader& tensors);

/// The domain and the name of every operator that a node of the file calls, in its subgraphs and
/// functions too. Throws UserError if it is no ONNX file.
std::set<std::pair<std::string, std::string>> operators_called(const std::filesystem::path& path);

}  // namespace hardtack::onnx
