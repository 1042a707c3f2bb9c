// When and how a convolution runs on runtime/kernels/conv_winograd.h.
#pragma once

#include <cstdint>
#include <optional>

#include "backend/cpu/routines/routine.h"
#include "support/rounding.h"

namespace hardtack::cpu {

/// One axis of the patches.
struct WinogradAxis {
  Window window;
  std::int64_t span = 4;  ///< The inputs of one phase, and so the points: 4 or 6.

  /// Of the longer phase.
  std::int64_t taps() const { return divide_up(window.size, window.stride); }
  /// The outputs.
  std::int64_t side() const { return span + 1 - taps(); }
  /// Each phase has one at each point, except that the shorter phase has none at infinity.
  std::int64_t weights() const { return span * window.stride - window.size % window.stride; }
};

struct WinogradPatch {
  WinogradAxis y;
  WinogradAxis x;

  std::int64_t points() const { return y.span * x.span; }
  std::int64_t phases() const { return y.window.stride * x.window.stride; }
  /// For one channel of one filter.
  std::int64_t weights() const { return y.weights() * x.weights(); }
};

/// The patches that take the fewest cycles, if any clearly beat direct convolution. The choice does
/// not depend on the instruction set, so that those of a family can share packed weights.
std::optional<WinogradPatch> choose_winograd_patch(const ConvProblem& conv, const Target& target);

/// Completes a routine that has the sizes which all convolutions have. Gives nothing only if the
/// channels do not lie side by side and they should.
std::optional<Routine> plan_winograd(Routine routine, const ConvProblem& conv,
                                     const WinogradPatch& patch, const Target& target);

}  // namespace hardtack::cpu
