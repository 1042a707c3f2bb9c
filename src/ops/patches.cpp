#include "ops/patches.h"

#include "ops/arithmetic.h"
#include "ops/interpolation.h"
#include "ops/normalization.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

struct Patches {
  Shape space;  ///< How many windows there are along each axis.
  /// For each axis, the i64 coordinates [windows, cells of a window], which may be in the padding.
  Values coordinates;
};

Patches locate_patches(Builder& b, const Shape& space, const Shape& window,
                       const Sliding& sliding) {
  const int rank = static_cast<int>(space.size());
  if (rank == 0 || 2 * rank > max_rank || window.size() != space.size()) {
    throw UserError("a window {} cannot slide over {}", window, space);
  }
  Patches patches;
  for (int i = 0; i < rank; ++i) {
    const SlidingAxis& axis = sliding.axes[i];
    if (axis.stride < 1 || axis.dilation < 1 || axis.before < 0 || axis.after < 0) {
      throw UserError("strides and dilations must be positive, and padding must not be negative");
    }
    const Dim room = space[i] + axis.before + axis.after - (window[i] - 1) * axis.dilation - 1;
    b.require_at_most(0, room, "the image is smaller than the window");
    patches.space.push_back(floor_div(room, axis.stride) + 1);
  }
  const Shape all = joined(patches.space, window);
  for (int i = 0; i < rank; ++i) {
    const SlidingAxis& axis = sliding.axes[i];
    const Value first =
        b.sub(b.mul(b.iota(all, i), b.symbolic(axis.stride)), b.symbolic(axis.before));
    const Value cell = b.add(first, b.mul(b.iota(all, rank + i), b.symbolic(axis.dilation)));
    patches.coordinates.push_back(
        b.reshape(cell, {element_count(patches.space), element_count(window)}));
  }
  return patches;
}

Dim share_of(Builder& b, const Dim& channels, const Dim& parts) {
  b.require_at_most(1, parts, "the channels must be divided into at least one part");
  Dim share = floor_div(channels, parts);
  b.require_equal(share * parts, channels, "the channels do not divide evenly");
  return share;
}

/// [n, windows, cells of a window, c]
Value deformed_patches(Builder& b, Value x, const Patches& patches,
                       const Deformation& deformation) {
  const int rank = x.rank() - 2;
  const Dim &n = x.dim(0), groups = deformation.groups;
  const Dim &windows = patches.coordinates[0].dim(0), &cells = patches.coordinates[0].dim(1);
  const Dim share = share_of(b, x.dim(1), groups);
  // To [n, windows, cells, groups, depth].
  const auto by_point = [&](Value given, const Dim& depth, const std::string& name) {
    given = b.expect_shape(expect_rank(given, x.rank(), name),
                           joined({n, groups * cells * depth}, patches.space),
                           name + " does not fit the windows");
    return b.transpose(b.reshape(given, {n, groups, cells, depth, windows}), {0, 4, 2, 1, 3});
  };
  const Value offsets = by_point(deformation.offsets, rank, "the tensor of offsets");
  std::vector<Taps> taps;
  for (int axis = 0; axis < rank; ++axis) {
    const Value regular = b.unsqueeze(b.cast(patches.coordinates[axis], x.dtype()), {2});
    taps.push_back(linear_taps(b, b.add(regular, take(b, offsets, 4, axis))));
  }
  const Value images = b.reshape(x, joined({n * groups, share}, sub_shape(x.shape(), 2, x.rank())));
  const Value image = b.reshape(b.iota(n * groups), {n, 1, 1, groups});
  Value samples = interpolate(b, b.move_axis(images, 1, rank + 1), image, taps);
  if (deformation.mask) samples = b.mul(samples, by_point(deformation.mask, 1, "the mask"));
  return b.reshape(samples, {n, windows, cells, x.dim(1)});
}

}  // namespace

Value fold_patches(Builder& b, Value patches, const Shape& space, const Shape& window,
                   const Sliding& sliding) {
  const Values coordinates = locate_patches(b, space, window, sliding).coordinates;
  const Dim &windows = coordinates[0].dim(0), &cells = coordinates[0].dim(1);
  const Dim& n = expect_rank(patches, 3, "the input").dim(0);
  const Dim channels = share_of(b, patches.dim(1), cells);
  b.require_equal(patches.dim(2), windows, "the input does not have a column for each window");

  // Cells in the padding are added to a spare row.
  const Dim spare = element_count(space);
  Value row = b.symbolic(0);
  Value is_inside = b.scalar(DType::boolean, 1);
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    const Value size = b.symbolic(space[axis]);
    const Value cell = coordinates[axis];
    row = b.add(b.mul(row, size), cell);
    is_inside = logical_and(b, is_inside,
                            logical_and(b, b.less_equal(b.symbolic(0), cell), b.less(cell, size)));
  }
  const Value rows = b.reshape(b.select(is_inside, row, b.symbolic(spare)), {windows * cells});
  const Value updates = b.transpose(b.reshape(patches, {n * channels, cells, windows}), {2, 1, 0});
  const Value sums = b.scatter(b.full(patches.dtype(), {spare + 1, n * channels}, 0), rows,
                               b.reshape(updates, {windows * cells, n * channels}), ScalarOp::add);
  return b.reshape(b.transpose(b.slice(sums, 0, 0, spare), {1, 0}), joined({n, channels}, space));
}

Value convolve_deformed(Builder& b, Value x, Value weights, Value bias, const Sliding& sliding,
                        std::int64_t groups, const Deformation& deformation) {
  expect_rank(expect_float(x), weights.rank(), "the input");
  const Patches patches = locate_patches(b, sub_shape(x.shape(), 2, x.rank()),
                                         sub_shape(weights.shape(), 2, x.rank()), sliding);
  const Value samples = deformed_patches(b, x, patches, deformation);
  const Dim &n = x.dim(0), points = n * samples.dim(1), &cells = samples.dim(2);
  const Dim inputs = share_of(b, x.dim(1), groups);
  const Dim outputs = share_of(b, weights.dim(0), groups);
  b.require_equal(weights.dim(1), inputs, "the weights do not fit the channels of the input");

  const Value left = b.move_axis(b.reshape(samples, {points, cells, groups, inputs}), 2, 0);
  const Value right =
      b.transpose(b.reshape(weights, {groups, outputs, inputs, cells}), {0, 3, 2, 1});
  const Value sums = b.matmul(b.reshape(left, {groups, points, cells * inputs}),
                              b.reshape(right, {groups, cells * inputs, outputs}));
  const Shape shape = joined(joined({n}, patches.space), {weights.dim(0)});
  const Value y = b.move_axis(b.reshape(b.move_axis(sums, 0, 1), shape), x.rank() - 1, 1);
  return bias ? b.add(y, per_channel(b, bias, y)) : y;
}

}  // namespace hardtack
