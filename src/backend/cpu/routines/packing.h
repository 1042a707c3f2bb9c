// The formats of packed weights. None depends on the instruction set, and all pad with zeros.
#pragma once

#include <cstdint>

#include "backend/cpu/routines/routine.h"
#include "backend/cpu/routines/winograd.h"

namespace hardtack::cpu {

/// From [depth, columns] to [panel][depth][panel_width].
Packing matrix_panels(std::int64_t depth, std::int64_t columns);

// These take a convolution's weights, [filters, channels / groups, h, w].

/// To [group][panel][h][w][channel][panel_width].
Packing filter_panels(const ConvProblem& conv);

/// To [block of filters][point][panel][phase][channel][panel_width].
Packing winograd_points(const ConvProblem& conv, const WinogradPatch& patch,
                        std::int64_t filter_block);

}  // namespace hardtack::cpu
