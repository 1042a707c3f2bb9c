// The routines of runtime/kernels/*_compact.h, which spend little code, padding and scratch.
#pragma once

#include <cstdint>

#include "backend/cpu/routines/routine.h"

namespace hardtack::cpu {

/// HT_COMPACT_TILE.
inline constexpr std::int64_t compact_tile = 4;

/// They are slower, so a processor with room for code keeps the other routines.
inline bool wants_compact_routines(const Target& target) { return target.wants_small_code(); }

Routine compact_matmul(const MatMulProblem& problem);

Routine compact_integer_matmul(const MatMulProblem& problem, DType a, DType b);

/// From a convolution's [filters, channels, cells] to [group][cell][channel][filter of the group].
Packing compact_filters(std::int64_t groups, std::int64_t filters, std::int64_t channels,
                        std::int64_t cells);

}  // namespace hardtack::cpu
