#pragma once

#include <optional>
#include <span>
#include <string>

#include "driver/built.h"
#include "run/place.h"

namespace hardtack {

struct Benchmark {
  Built built;
  Location location;
  NamedTensors inputs;
  /// Whether the inputs have the sizes for which the manifest counts operations.
  bool at_typical_sizes = true;
  int threads = 1;
  Timing timing;
  std::optional<ChainCost> cost;  ///< On Solana, in place of the timing.
  bool layers = false;

  std::int64_t operations() const;
  /// How much of the machine's limit such work takes, if both are known.
  std::optional<double> share_of_peak(std::int64_t operations, double seconds) const;
  std::optional<double> share_of_bandwidth(std::int64_t bytes, double seconds) const;
};

/// Times a built model on `[name=]FILE` arguments or, given none, on seeded data of typical sizes.
Benchmark bench(const Built& built, const Place& place, std::span<const std::string> inputs,
                const RunOptions& run, const TimingOptions& timing);

}  // namespace hardtack
