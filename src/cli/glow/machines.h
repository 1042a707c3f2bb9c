#pragma once

#include "cli/glow/options.h"
#include "target/target.h"

namespace hardtack::cli {

/// The target whose code runs on the machine that -target, -mcpu and their like describe. Throws
/// UserError if there is none.
Target glow_target(const GlowOptions& options);

}  // namespace hardtack::cli
