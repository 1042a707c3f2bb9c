// Resampling, one axis after another.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/builder.h"

namespace hardtack {

enum class Interpolation : std::uint8_t { nearest, linear, cubic };

/// Where output i lies in the input.
enum class Coordinates : std::uint8_t {
  half_pixel,            ///< (i + 0.5) / scale - 0.5
  half_pixel_symmetric,  ///< The same, centred where the output's size was rounded.
  pytorch_half_pixel,    ///< The same, but 0 if there is one output.
  half_pixel_unshifted,  ///< (i + 0.5) / scale
  align_corners,         ///< The first and the last outputs are the first and the last inputs.
  asymmetric,            ///< i / scale
  crop,                  ///< As align_corners, between the axis's `start` and `end`.
};

/// How Interpolation::nearest picks an input.
enum class Rounding : std::uint8_t {
  half_down,
  half_up,
  down,
  up,
  /// Down where the axis grows, and up where it shrinks.
  by_scale,
};

struct ResizedAxis {
  int axis = 0;
  Dim size;
  Value scale;  ///< An f32 scalar. If it is empty, the ratio of the sizes.
  // For Coordinates::crop: scalars, as fractions of the axis.
  Value start;
  Value end;
};

struct Resampling {
  Interpolation interpolation = Interpolation::nearest;
  Coordinates coordinates = Coordinates::half_pixel;
  Rounding rounding = Rounding::half_down;
  double cubic_coefficient = -0.75;
  /// Whether samples beyond the edge are left out. Otherwise they repeat the edge.
  bool excludes_outside = false;
  /// Whether the filter widens where an axis shrinks.
  bool antialias = false;
  /// For Coordinates::crop: the value of outputs that lie outside the input.
  double outside_value = 0;
};

/// floor(size * scale), for an f32 scalar.
Dim scaled_size(Builder& b, const Dim& size, Value scale);

Value resize(Builder& b, Value x, const std::vector<ResizedAxis>& axes, const Resampling& how);

}  // namespace hardtack
