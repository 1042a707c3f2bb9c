// When and how runtime/kernels/conv_lines.h computes a convolution.
#pragma once

#include "backend/cpu/routines/routine.h"

namespace hardtack::cpu {

/// Gives nothing unless the routine can compute it, and is clearly faster than direct convolution.
/// The choice and the packing are the same for every instruction set.
std::optional<Routine> choose_conv_lines(const ConvProblem& conv, const Target& target);

}  // namespace hardtack::cpu
