#pragma once

#include "backend/lowering/planned.h"

namespace hardtack::cpu {

/// The part of NAME.c that runs the kernels, as runtime/model/entry.h expects it.
std::string print_program(const lowering::Planned& planned);

}  // namespace hardtack::cpu
