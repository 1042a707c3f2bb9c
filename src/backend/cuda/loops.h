// Kernels that are generated whole, from the kernel IR.
#pragma once

#include "backend/lowering/functions.h"
#include "plan/program.h"
#include "target/target.h"

namespace hardtack::cuda {

/// Deals a scalar, serial kernel out to threads, prints it, and gives the launch its function, its
/// sizes and, as its tiles, the number of blocks.
void schedule_loops(std::string_view kind, kernel::Kernel kernel, const Origin& origin,
                    const Gpu& gpu, lowering::Functions& functions, plan::Launch& launch);

}  // namespace hardtack::cuda
