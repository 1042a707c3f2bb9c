// What a C compiler will make of a model, in bytes. The figures are fitted to Thumb-2 built for
// size: docs/microcontrollers.md says how close they come.
#pragma once

#include <cstdint>

#include "backend/cpu/kernel_set.h"
#include "ir/model.h"

namespace hardtack::cpu {

/// All of the library but the weights.
std::int64_t estimate_code(const KernelSet& set, const Model& model);

std::int64_t estimate_stack(const KernelSet& set, const Model& model);

}  // namespace hardtack::cpu
