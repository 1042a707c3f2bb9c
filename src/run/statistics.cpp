#include "run/statistics.h"

#include <cmath>

namespace hardtack {

Statistics statistics_of(const Tensor& tensor) {
  Statistics result;
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const double value = tensor.double_at(i);
    if (!std::isfinite(value)) continue;
    if (result.finite == 0 || value < result.min) result.min = value;
    if (result.finite == 0 || value > result.max) {
      result.max = value;
      result.argmax = i;
    }
    // A running mean, because a sum could overflow.
    const auto count = static_cast<double>(++result.finite);
    result.mean += value / count - result.mean / count;
  }
  return result;
}

Extents position_of(std::int64_t index, const Extents& extents) {
  Extents position(extents.size());
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    position[axis] = index % extents[axis];
    index /= extents[axis];
  }
  return position;
}

}  // namespace hardtack
