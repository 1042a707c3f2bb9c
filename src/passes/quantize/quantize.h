// Writes a graph's layers in fewer bits, in the forms that ONNX's quantised files import to.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "passes/precision.h"
#include "passes/quantize/layers.h"

namespace hardtack {

/// How an activation becomes bytes.
struct ActivationPlan {
  enum class Scaling : std::uint8_t {
    none,    ///< It does not: the samples left it at zero, and so gave it no range.
    fixed,   ///< To u8, by `scale` and `zero_point`.
    by_row,  ///< To i8, by the largest magnitude of each row, found at run time.
  };

  Scaling scaling = Scaling::none;
  float scale = 1;
  int zero_point = 0;
  /// Each channel is first multiplied by its factor, and its weights are divided. May be empty.
  std::vector<float> factors;
  std::vector<float> means;  ///< Of each channel, after that.
};

/// The next precision up, for a layer that loses too much in this one.
Precision wider_than(Precision precision);

/// `wanted`, or int8 for a layer whose shape does not suit 4-bit blocks.
Precision precision_for(const Layer& layer, Precision wanted);

/// There is a precision for each layer, and a plan for each activation or for none. Plans apply to
/// the layers in int8.
[[nodiscard]] Graph quantize_layers(const LayeredGraph& source,
                                    std::span<const Precision> precisions,
                                    std::span<const ActivationPlan> plans);

/// The same with one more input, a bool for each layer, which if false puts it in the next
/// precision up. One build of it can then try any mixture.
[[nodiscard]] Graph quantize_with_switches(const LayeredGraph& source,
                                           std::span<const Precision> precisions,
                                           std::span<const ActivationPlan> plans);

}  // namespace hardtack
