#pragma once

#include "import/onnx/proto.h"

namespace hardtack::onnx {

/// Throws too_many_weights() by what the initializers in use declare, before their data is read.
void check_declared_weights(const GraphProto& graph);

}  // namespace hardtack::onnx
