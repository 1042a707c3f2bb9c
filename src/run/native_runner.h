#pragma once

#include "run/runner.h"

namespace hardtack {

/// Runs the built executable on this machine, passing tensors through temporary files.
std::unique_ptr<Runner> make_native_runner(const Built& built);

}  // namespace hardtack
