// What several reports say in the same words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "run/runner.h"

namespace hardtack::cli {

std::string counted(std::int64_t count, std::string_view noun);  ///< "1 step", "2 steps"

/// A fused step may come from dozens of nodes, which do not fit a cell.
std::string describe_nodes(const std::vector<std::string>& nodes);

/// "float32[batch, 10]", with NumPy's name for the type, since that is what users hold.
std::string describe_type(const TensorType& type);

/// "x [1, 3], y [4]"
std::string describe_shapes(const NamedTensors& tensors);

/// "pi4 (qemu-aarch64)"
std::string describe_place(const std::string& target, const Location& location);

}  // namespace hardtack::cli
