// Items as the inputs and outputs of a model. PortKind in ir/model.h says how they are laid out.
#pragma once

#include <vector>

#include "import/import.h"
#include "import/onnx/item.h"
#include "import/onnx/proto.h"
#include "ir/model.h"

namespace hardtack::onnx {

/// Adds the one or two tensors of an input to the graph, and their ports to `ports`. `shape` is
/// that of the tensor or of each element, whose rank may be unknown.
Item add_input(Builder& b, const DeclaredInput& input, const std::optional<Shape>& shape,
               std::vector<Port>& ports);

/// Gives the one or two tensors of an output, and adds their ports to `ports`.
Values add_output(Builder& b, const ValueInfoProto& info, Item item, std::vector<Port>& ports);

}  // namespace hardtack::onnx
