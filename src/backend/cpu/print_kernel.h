// Prints kernels as C functions.
#pragma once

#include "backend/cpu/routine_calls.h"
#include "backend/lowering/functions.h"
#include "kernel/transforms.h"

namespace hardtack::cpu {

using lowering::Function;
using lowering::Functions;
using lowering::Instance;

Instance add_loops(std::string_view kind, const kernel::Kernel& kernel,
                   const kernel::Tiling& tiling, const Origin& origin, Functions& functions);

/// The epilogue's first arrays are the routine's operands.
Instance add_routine(const RoutineCall& call, const kernel::Kernel& epilogue, const Origin& origin,
                     Functions& functions);

}  // namespace hardtack::cpu
