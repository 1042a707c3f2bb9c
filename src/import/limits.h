// The stated limits that every importer checks before it does the work that they bound.
#pragma once

#include <cstdint>

#include "support/error.h"

namespace hardtack {

inline constexpr std::int64_t max_nodes = 1'000'000;
inline constexpr std::int64_t max_weight_bytes = std::int64_t{16} << 30;
/// Of a list of axes or sizes. A tiny model can make millions of them.
inline constexpr std::int64_t longest_list = 1 << 16;

inline UserError too_many_nodes() {
  return UserError("the model has too many nodes: the limit is {}", max_nodes)
      .with_hint("split it into several models");
}

inline UserError too_many_weights() {
  return UserError("the model has more than {} GiB of weights", max_weight_bytes >> 30)
      .with_hint("that is the limit: split the model, or store its weights in a smaller type");
}

}  // namespace hardtack
