#pragma once

#include <vector>

#include "driver/model_source.h"

namespace hardtack {

/// One model, in which the outputs of each piece feed the inputs of the next. Unless the first has
/// a name, it gets one from the files: "net" for net-0.onnx and net-1.onnx, "a_c" for a, b and c.
ModelSource chain_of(std::vector<ModelSource> pieces);

}  // namespace hardtack
