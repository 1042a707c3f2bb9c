// Permutations of axes, as op::Transpose takes them.
#pragma once

#include <vector>

#include "ir/type.h"

namespace hardtack {

/// 0, 1, ... rank - 1.
Axes identity_permutation(int rank);

Axes inverse_permutation(const Axes& permutation);

/// Item i of the result is items[permutation[i]].
template <typename T>
std::vector<T> permuted(const std::vector<T>& items, const Axes& permutation) {
  std::vector<T> result;
  result.reserve(permutation.size());
  for (const int axis : permutation) result.push_back(items[axis]);
  return result;
}

/// The axes whose size is not the constant 1.
Axes non_unit_axes(const Shape& shape);

/// Whether the two are the same but for axes of size 1.
bool differ_only_in_unit_axes(const Shape& a, const Shape& b);

/// Whether transposing a tensor of this shape leaves its elements in their order.
bool moves_only_unit_axes(const Shape& shape, const Axes& permutation);

}  // namespace hardtack
