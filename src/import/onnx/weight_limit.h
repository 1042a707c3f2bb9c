#pragma once

#include <cstdint>

#include "import/onnx/proto.h"
#include "support/error.h"

namespace hardtack::onnx {

inline constexpr std::int64_t max_weight_bytes = std::int64_t{16} << 30;

UserError too_many_weights();

/// Throws that if the initializers in use declare more, before any of their data is read.
void check_declared_weights(const GraphProto& graph);

}  // namespace hardtack::onnx
