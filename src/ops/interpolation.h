// Reading images between their cells, at points that data chooses.
#pragma once

#include <vector>

#include "ops/builder.h"

namespace hardtack {

/// One of the cells along an axis that each point is made from.
struct Tap {
  Value cell;    ///< i64. One that is outside the axis holds 0.
  Value weight;  ///< Empty stands for 1.
};
using Taps = std::vector<Tap>;

/// Cell i is at the coordinate i.
Taps nearest_taps(Builder& b, Value coordinate);
Taps linear_taps(Builder& b, Value coordinate);
Taps cubic_taps(Builder& b, Value coordinate);

/// Reads x [images, space..., channels] at points, and gives [points..., channels]. The i64 `image`
/// and the taps of each axis of space broadcast to the points. `combine` joins the weighted cells.
Value interpolate(Builder& b, Value x, Value image, const std::vector<Taps>& taps,
                  ScalarOp combine = ScalarOp::add);

/// What an image holds beyond its edges.
enum class Beyond : std::uint8_t { zeros, border, reflection };

struct GridSampling {
  Taps (*taps)(Builder& b, Value coordinate) = linear_taps;
  Beyond beyond = Beyond::zeros;
  /// Whether -1 and 1 are the centres of the outermost cells, and not their outer edges.
  bool aligns_corners = false;
};

/// Reads x [n, c, space...] at grid [n, points..., axes], whose coordinates run from -1 to 1 and
/// list the last axis first. Gives [n, c, points...].
Value sample_grid(Builder& b, Value x, Value grid, const GridSampling& sampling);

/// Such a grid: the cells of `space`, moved by the matrices [n, axes, axes + 1].
Value affine_grid(Builder& b, Value matrices, const Shape& space, bool aligns_corners);

}  // namespace hardtack
