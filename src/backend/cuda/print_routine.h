#pragma once

#include "backend/cuda/routines/routine.h"
#include "backend/lowering/functions.h"

namespace hardtack::cuda {

/// Adds the kernel that calls a routine. The first arrays of `epilogue` are the call's operands,
/// and its last statement stores the result.
lowering::Instance add_routine(const RoutineCall& call, kernel::Kernel epilogue,
                               const Origin& origin, lowering::Functions& functions);

}  // namespace hardtack::cuda
