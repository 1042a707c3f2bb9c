#pragma once

#include "run/place.h"

namespace hardtack {

/// The board of qemu-system-arm that has this microcontroller. Its runner links the built static
/// library into firmware. Throws EnvironmentError, with the cure, if qemu is missing.
Place firmware_place(const Target& target);

}  // namespace hardtack
