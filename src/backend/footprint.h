// The memory that a compiled model takes, known before any C is compiled.
#pragma once

#include <cstdint>
#include <optional>

#include "support/saturating.h"

namespace hardtack {

/// In bytes, for one thread. An output whose size depends on data is part of the workspace.
struct RunMemory {
  std::int64_t workspace = 0;
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;

  std::int64_t total() const { return saturating_add(workspace, saturating_add(inputs, outputs)); }
};

struct Footprint {
  std::int64_t weights = 0;
  RunMemory least;
  RunMemory typical;
  std::optional<RunMemory> most;  ///< If every size has a bound.
  /// Estimates for a microcontroller, fitted to Thumb-2 built for size. The code includes its
  /// tables and messages.
  std::int64_t code = 0;
  std::int64_t stack = 0;

  // What firmware must have. The run is the largest or, if there is none, the typical one.
  RunMemory firmware_run() const { return most.value_or(typical); }
  std::int64_t flash() const { return saturating_add(weights, code); }
  std::int64_t ram() const { return saturating_add(firmware_run().total(), stack); }
};

}  // namespace hardtack
