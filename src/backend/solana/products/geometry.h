#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"
#include "support/rounding.h"

namespace hardtack::solana {

/// An axis of space. Cell j of output i is input i * stride + j * dilation - padding.
struct Axis {
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;
  std::int64_t cells = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t padding = 0;
};

/// A convolution, or a product of matrices seen as one: its rows are a line of pixels, and its
/// batch is the groups. Strides are in elements.
struct Geometry {
  std::int64_t images = 1;
  std::vector<Axis> axes;  ///< At least one. The last is the line.
  std::int64_t groups = 1;
  std::int64_t channels = 0;  ///< Of one group.
  std::int64_t filters = 0;   ///< Of one group.

  struct {
    std::int64_t pixel, group;
  } input_strides{}, output_strides{};
  struct {
    std::int64_t group, filter, channel;  ///< The cells of a window are neighbours.
  } weight_strides{};

  std::int64_t cells() const;  ///< Of a window.
  std::int64_t lines() const;  ///< Of the result.
  std::int64_t weights() const { return groups * filters * channels * cells(); }
  std::int64_t multiply_adds() const { return lines() * axes.back().outputs * weights(); }
};

/// Of an op::MatMul or an op::Conv whose sizes are fixed.
Geometry geometry_of(const Node& product);

}  // namespace hardtack::solana
