#pragma once

#include "plan/program.h"

namespace hardtack::cuda {

/// Moves each check on data as late as it can go, so that many stand together and one launch makes
/// them all. No kernel relies on a check, but the host does: none passes a step where that reads
/// or decides anything.
///
/// Run before the workspace is planned, since flags then live longer.
void delay_checks(plan::Program& program);

}  // namespace hardtack::cuda
