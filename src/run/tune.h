#pragma once

#include <string>

#include "driver/model_source.h"
#include "run/placement.h"

namespace hardtack {

/// Throws UserError unless the placement is one real processor.
void check_tunable(const Placement& placement);

/// Times the candidates of the model's routines in the placement's first place, and keeps the
/// winners in the source's tuning file, beside what that says of other problems and processors.
ModelSource tuned(ModelSource source, const Placement& placement, const std::string& cc);

}  // namespace hardtack
