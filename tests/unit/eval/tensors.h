#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <vector>

#include "eval/evaluate.h"

namespace hardtack {

inline void PrintTo(const Tensor& tensor, std::ostream* out) {
  *out << to_string(tensor.type());
  for (std::int64_t i = 0; i < tensor.size(); ++i) *out << ' ' << tensor.double_at(i);
}

inline Tensor floats(Extents extents, const std::vector<double>& values, DType type = DType::f32) {
  return Tensor::from_doubles(type, std::move(extents), values);
}

inline Tensor integers(Extents extents, const std::vector<std::int64_t>& values,
                       DType type = DType::i64) {
  return Tensor::from_integers(type, std::move(extents), values);
}

/// 0, 1, 2... in row-major order.
inline Tensor counting(const Extents& extents, DType type = DType::f32) {
  std::vector<std::int64_t> values(element_count(extents));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<std::int64_t>(i);
  return integers(extents, values, type);
}

}  // namespace hardtack
