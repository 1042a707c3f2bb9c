// A launch costs microseconds however little it does. These spare a program some. Run them before
// the workspace is planned, since they change lifetimes.
#pragma once

#include "backend/lowering/functions.h"
#include "plan/program.h"

namespace hardtack::cuda {

/// Whether the host reads a size or a flag there, for which it waits for the GPU.
bool waits(const plan::Step& step);

/// Drops the launches that only write the flag of a branch or a loop which sizes decide.
void drop_unread_flags(plan::Program& program, lowering::Functions& functions);

/// Moves each check on data as late as it can go, so that many stand together and one launch makes
/// them all. No kernel relies on a check, but the host does: none passes a step where that reads
/// or decides anything.
void delay_checks(plan::Program& program);

}  // namespace hardtack::cuda
