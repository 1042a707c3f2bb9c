#include "ops/permutation.h"

#include <numeric>

namespace hardtack {

Axes identity_permutation(int rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Axes inverse_permutation(const Axes& permutation) {
  Axes inverse(permutation.size());
  for (std::size_t i = 0; i < permutation.size(); ++i)
    inverse[permutation[i]] = static_cast<int>(i);
  return inverse;
}

Axes non_unit_axes(const Shape& shape) {
  Axes axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(static_cast<int>(axis));
  }
  return axes;
}

bool differ_only_in_unit_axes(const Shape& a, const Shape& b) {
  return permuted(a, non_unit_axes(a)) == permuted(b, non_unit_axes(b));
}

bool moves_only_unit_axes(const Shape& shape, const Axes& permutation) {
  int previous = -1;
  for (const int axis : permutation) {
    if (shape[axis] == 1) continue;
    if (axis < previous) return false;
    previous = axis;
  }
  return true;
}

}  // namespace hardtack
