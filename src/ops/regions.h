// Pooling regions of images [n, c, h, w] into [regions, c, bins down, bins across].
#pragma once

#include <array>
#include <cstdint>

#include "ops/builder.h"

namespace hardtack {

struct Regions {
  Value images;  ///< Integers [regions]: which image each is in.
  Value boxes;   ///< [regions, 4]: left, top, right and bottom, in cells.
  std::array<std::int64_t, 2> bins;
};

struct RegionSampling {
  /// Along each axis of a bin. With 0, there is one for each cell that the bin spans.
  std::int64_t samples = 0;
  /// Whether to take the largest weighted cell, and not the mean of the samples.
  bool takes_largest = false;
  /// The older convention: cells are centred on whole numbers, and no box is smaller than one.
  bool is_legacy = false;
};

/// Each bin is made from evenly spaced bilinear samples.
Value align_regions(Builder& b, Value x, const Regions& regions, const RegionSampling& sampling);

/// Boxes are rounded to cells, and each bin is the largest cell that it touches, or else 0.
Value max_pool_regions(Builder& b, Value x, const Regions& regions);

}  // namespace hardtack
