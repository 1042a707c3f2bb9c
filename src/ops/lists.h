// Shapes and lists of values, taken apart and put together.
#pragma once

#include <cstddef>
#include <vector>

namespace hardtack {

template <typename T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <typename T>
std::vector<T> sublist(const std::vector<T>& list, std::size_t first, std::size_t count) {
  return {list.begin() + first, list.begin() + first + count};
}

}  // namespace hardtack
