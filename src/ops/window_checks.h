// What convolutions, their transposes and poolings all demand. Each throws UserError.
#pragma once

#include "ir/graph.h"

namespace hardtack {

void check_window(const Window& window);

void check_conv_operands(Value x, Value weights, std::size_t axes, std::int64_t groups);

}  // namespace hardtack
