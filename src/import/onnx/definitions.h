// --op: an operator that the user defines becomes one more function of the model.
#pragma once

#include <span>

#include "import/import.h"
#include "import/onnx/proto.h"
#include "import/onnx/tensors.h"

namespace hardtack::onnx {

/// Adds a function for each definition, and those that its file holds besides. The file's function
/// of that name is the body or, if it has none, its graph. The files are added to `tensors`; that
/// and `definitions` must outlive the model.
void add_definitions(ModelProto& model, std::span<const OperatorDefinition> definitions,
                     TensorReader& tensors);

}  // namespace hardtack::onnx
