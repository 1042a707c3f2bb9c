#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/tensor.h"

namespace hardtack {

/// By default, the largest error may be this share of the largest reference value. An element of
/// float16 or bfloat16 may instead be off by one rounding step of its type.
inline constexpr double default_tolerance = 1e-4;

/// If either is given, each element may be off by atol + rtol * |reference| instead.
struct Tolerance {
  std::optional<double> rtol;
  std::optional<double> atol;
};

/// The slice of an output whose error is largest beside its own values.
struct WorstChannel {
  int axis = 0;
  std::int64_t index = 0;
  double max_error = 0;
  double relative_error = 0;
};

struct Comparison {
  std::string output;
  TensorType type;
  /// What differs, in words. It is empty if the tensors agree.
  std::string difference;
  std::int64_t mismatches = 0;
  /// Infinite if the shapes differ, or a NaN or an infinity is not matched.
  double max_error = 0;
  double relative_error = 0;  ///< Over the largest finite reference value.
  std::optional<WorstChannel> worst_channel;
  /// Reasons why agreeing proves little.
  std::vector<std::string> warnings;

  bool agrees() const { return difference.empty(); }
};

/// Integers must be equal whatever the tolerance. NaN matches NaN, and an infinity matches itself.
/// The reference may be of another type, as when it was computed in double precision.
Comparison compare(std::string output, const Tensor& actual, const Tensor& reference,
                   const Tolerance& tolerance);

}  // namespace hardtack
