// Puts NAME.cu together.
#pragma once

#include "backend/lowering/planned.h"

namespace hardtack::cuda {

std::string print_source(const lowering::Planned& planned, const Interface& interface,
                         const std::string& weights_sha256);

}  // namespace hardtack::cuda
