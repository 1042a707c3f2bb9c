#pragma once

#include <cstdint>

#include "ir/tensor.h"

namespace hardtack {

/// Of a tensor's finite elements; all zero if it has none.
struct Statistics {
  double min = 0;
  double max = 0;
  double mean = 0;
  std::int64_t argmax = 0;  ///< In row-major order.
  std::int64_t finite = 0;  ///< How many there are.
};

Statistics statistics_of(const Tensor& tensor);

/// The index along each axis of the element that is `index` in row-major order.
Extents position_of(std::int64_t index, const Extents& extents);

}  // namespace hardtack
