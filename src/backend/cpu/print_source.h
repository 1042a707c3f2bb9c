// Puts NAME.c together.
#pragma once

#include "backend/cpu/kernel_set.h"
#include "backend/interface.h"

namespace hardtack::cpu {

std::string print_source(const std::deque<KernelSet>& sets, const Interface& interface,
                         const std::string& weights_sha256);

}  // namespace hardtack::cpu
