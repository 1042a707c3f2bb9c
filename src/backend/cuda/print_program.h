#pragma once

#include "backend/lowering/planned.h"

namespace hardtack::cuda {

/// The part of NAME.cu that queues the kernels, as runtime/cuda/entry.h expects it.
std::string print_program(const lowering::Planned& planned);

}  // namespace hardtack::cuda
