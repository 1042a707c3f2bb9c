#pragma once

#include <functional>
#include <string>

#include "ir/tensor.h"

namespace hardtack {

/// How to rearrange constant weights for a routine.
struct Packing {
  /// Equal formats of one tensor are equal bytes, and are stored once.
  std::string format;
  std::int64_t bytes = 0;
  std::function<Tensor(const Tensor& weights)> pack;
};

}  // namespace hardtack
