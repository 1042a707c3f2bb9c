// Planning in time that is nearly linear, however many buffers are alive at once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/lifetimes.h"

namespace hardtack::plan {

/// What a buffer asks of the workspace.
struct Demand {
  Lifetime lifetime;
  std::int64_t bytes = 0;
};

// Each function takes the demands in the order in which they start.

struct Crowding {
  std::int64_t pairs = 0;       ///< Of demands that are alive together.
  std::int64_t live_bytes = 0;  ///< The most that is alive at once.
};

Crowding measure_crowding(std::span<const Demand> demands);

/// Offsets, as an allocator would give them that takes the smallest gap that fits.
std::vector<std::int64_t> best_fit(std::span<const Demand> demands);

/// Stacks the demands in this order, and gives for each those that it rests on directly.
std::vector<std::vector<int>> find_supports(std::span<const Demand> demands,
                                            std::span<const int> order);

}  // namespace hardtack::plan
