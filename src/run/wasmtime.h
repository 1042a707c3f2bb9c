#pragma once

#include "run/place.h"

namespace hardtack {

/// Runs WASI programs with the `wasmtime` command, or else with the Python package of that name.
/// Throws EnvironmentError, with the cure, if there is neither.
Place wasmtime_place();

}  // namespace hardtack
