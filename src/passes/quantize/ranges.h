// From what samples put in an activation to how it is quantised.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "passes/quantize/quantize.h"

namespace hardtack {

struct ActivationSummary {
  struct Channel {
    float low = 0;  ///< The range takes in 0.
    float high = 0;
    double sum = 0;
    double squares = 0;
  };

  /// Takes in f32 values whose last axis has the channels, and gives their largest magnitude, which
  /// is not finite if a value is not.
  float add(const Tensor& values);

  std::vector<Channel> channels;
  std::int64_t rows = 0;
  double row_peak_squares = 0;  ///< Of each row's largest magnitude, summed.
  /// By the leading bits of the value. Zeros are left out: they are always exact.
  std::vector<std::int64_t> histogram;
};

/// `users` are the layers that multiply the activation.
ActivationPlan plan_activation(const ActivationSummary& summary,
                               std::span<const Layer* const> users);

}  // namespace hardtack
