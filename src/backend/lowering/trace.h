#pragma once

#include "backend/dataflow.h"
#include "backend/lowering/functions.h"
#include "backend/lowering/module.h"

namespace hardtack::lowering {

/// Follows the data through a program. A step's sources are all the earlier steps that wrote into a
/// buffer which it reads, so what a loop carries back to its start is left out.
[[nodiscard]] Dataflow trace(const Module& module, const Functions& functions);

}  // namespace hardtack::lowering
