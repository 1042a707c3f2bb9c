// Operations on the patches that a sliding window covers, taken out of their image.
#pragma once

#include "ops/windows.h"

namespace hardtack {

/// Adds patches [n, c * cells of a window, windows] into images [n, c, space...]. The window's
/// size is `window`, whatever `sliding` says.
Value fold_patches(Builder& b, Value patches, const Shape& space, const Shape& window,
                   const Sliding& sliding);

/// How the cells of each window are moved and weighed.
struct Deformation {
  Value offsets;  ///< [n, groups * cells * axes, result space...]
  Value mask;     ///< [n, groups * cells, result space...], or empty.
  /// How many runs of channels have offsets of their own.
  std::int64_t groups = 1;
};

/// As convolve(), with given padding. Cells are read by linear interpolation.
Value convolve_deformed(Builder& b, Value x, Value weights, Value bias, const Sliding& sliding,
                        std::int64_t groups, const Deformation& deformation);

}  // namespace hardtack
