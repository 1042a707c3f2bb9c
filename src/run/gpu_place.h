#pragma once

#include "run/place.h"

namespace hardtack {

/// This machine's NVIDIA GPU. A build for it has only the code that this GPU would load, and is
/// refused if the driver knows of none. With --cc the driver is not asked: what such a program
/// needs is the user's choice, and the program itself says if that is missing.
Place gpu_place();

}  // namespace hardtack
