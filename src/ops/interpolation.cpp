#include "ops/interpolation.h"

#include "ops/arithmetic.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

/// A cell of an image, as a row of the table of all cells.
struct Corner {
  Value row;
  Value is_inside;
  Value weight;
};

Value cell_at(Builder& b, Value whole, int offset) {
  return b.cast(b.add(whole, b.like(whole, offset)), DType::i64);
}

/// Keys's kernel with a = -0.75, for distances up to 1 and from 1 to 2.
Value near_cubic(Builder& b, Value distance) {
  const Value line = b.sub(scale(b, distance, 1.25), b.like(distance, 2.25));
  return b.add(b.mul(line, square(b, distance)), b.like(distance, 1));
}

Value far_cubic(Builder& b, Value distance) {
  const Value rest = square(b, b.sub(distance, b.like(distance, 2)));
  return scale(b, b.mul(b.sub(distance, b.like(distance, 1)), rest), -0.75);
}

Value reflect(Builder& b, Value cell, const Dim& size, bool aligns_corners) {
  // A mirror at the outer edge repeats the outermost cell, and one at its centre does not.
  const Dim period = aligns_corners ? max(2 * (size - 1), 1) : 2 * size;
  const Value phase = floor_mod(b, cell, b.symbolic(period));
  return b.min(phase, b.sub(b.symbolic(aligns_corners ? period : period - 1), phase));
}

}  // namespace

Taps nearest_taps(Builder& b, Value coordinate) {
  return {{b.cast(b.apply(ScalarOp::round, {coordinate}), DType::i64), {}}};
}

Taps linear_taps(Builder& b, Value coordinate) {
  const Value whole = b.apply(ScalarOp::floor, {coordinate});
  const Value fraction = b.sub(coordinate, whole);
  return {{cell_at(b, whole, 0), b.sub(b.like(whole, 1), fraction)},
          {cell_at(b, whole, 1), fraction}};
}

Taps cubic_taps(Builder& b, Value coordinate) {
  const Value one = b.like(coordinate, 1);
  const Value whole = b.apply(ScalarOp::floor, {coordinate});
  const Value behind = b.sub(coordinate, whole);
  const Value ahead = b.sub(one, behind);
  return {{cell_at(b, whole, -1), far_cubic(b, b.add(behind, one))},
          {cell_at(b, whole, 0), near_cubic(b, behind)},
          {cell_at(b, whole, 1), near_cubic(b, ahead)},
          {cell_at(b, whole, 2), far_cubic(b, b.add(ahead, one))}};
}

Value interpolate(Builder& b, Value x, Value image, const std::vector<Taps>& taps,
                  ScalarOp combine) {
  std::vector<Corner> corners = {{image, b.scalar(DType::boolean, 1), b.like(x, 1)}};
  for (int axis = 0; axis < std::ssize(taps); ++axis) {
    b.require_at_most(1, x.dim(axis + 1), "an empty image cannot be sampled");
    const Value size = b.symbolic(x.dim(axis + 1));
    std::vector<Corner> next;
    for (const Corner& corner : corners) {
      for (const Tap& tap : taps[axis]) {
        const Value is_inside =
            logical_and(b, b.less_equal(b.symbolic(0), tap.cell), b.less(tap.cell, size));
        next.push_back(
            {b.add(b.mul(corner.row, size), tap.cell), logical_and(b, corner.is_inside, is_inside),
             tap.weight ? b.mul(corner.weight, b.cast(tap.weight, x.dtype())) : corner.weight});
      }
    }
    corners = std::move(next);
  }

  const Value table =
      b.reshape(x, {element_count(sub_shape(x.shape(), 0, x.rank() - 1)), x.dim(-1)});
  const auto for_channels = [&](Value value) { return b.unsqueeze(value, {value.rank()}); };
  Value result;
  for (const Corner& corner : corners) {
    const Value cells =
        b.select(for_channels(corner.is_inside), b.gather(table, corner.row, 0), b.like(x, 0));
    const Value term = b.mul(cells, for_channels(corner.weight));
    result = result ? b.apply(combine, {result, term}) : term;
  }
  return result;
}

Value sample_grid(Builder& b, Value x, Value grid, const GridSampling& sampling) {
  constexpr int most_axes = 4;  // The number of cells to read grows exponentially.
  const int last = expect_min_rank(x, 3, "the input").rank() - 1;
  const int axes = last - 1;
  if (axes > most_axes) throw UserError("there are {} axes of space, and the limit is 4", axes);
  expect_rank(expect_float(grid), x.rank(), "the grid");
  grid = b.expect_shape(grid, joined(joined({x.dim(0)}, sub_shape(grid.shape(), 1, last)), {axes}),
                        "the grid does not fit the input");

  std::vector<Taps> taps;
  for (int axis = 0; axis < axes; ++axis) {
    const Dim& size = x.dim(axis + 2);
    const Value one = b.like(grid, 1);
    const Value shifted = b.add(take(b, grid, last, axes - 1 - axis), one);
    const Value doubled = sampling.aligns_corners
                              ? b.mul(shifted, dim_as(b, size - 1, grid.dtype()))
                              : b.sub(b.mul(shifted, dim_as(b, size, grid.dtype())), one);
    for (Tap& tap : taps.emplace_back(sampling.taps(b, scale(b, doubled, 0.5)))) {
      if (sampling.beyond == Beyond::border) {
        tap.cell = clip(b, tap.cell, b.symbolic(0), b.symbolic(size - 1));
      } else if (sampling.beyond == Beyond::reflection) {
        tap.cell = reflect(b, tap.cell, size, sampling.aligns_corners);
      }
    }
  }
  const Value image = along_axis(b, b.iota(x.dim(0)), 0, last);
  return b.move_axis(interpolate(b, b.move_axis(x, 1, last), image, taps), last, 1);
}

Value affine_grid(Builder& b, Value matrices, const Shape& space, bool aligns_corners) {
  const int axes = static_cast<int>(space.size());
  expect_rank(expect_float(matrices), 3, "the tensor of matrices");
  matrices = b.expect_shape(matrices, {matrices.dim(0), axes, axes + 1},
                            "the matrices do not fit the size");
  const auto column = [&](int index) {
    return b.unsqueeze(take(b, matrices, 2, index), axis_range(1, axes + 1));
  };
  // The terms may cancel, so they are added in f64.
  Value grid = b.cast(column(axes), DType::f64);
  for (int axis = 0; axis < axes; ++axis) {
    const Dim& size = space[axis];
    const Value doubled = b.mul(b.iota(size), b.symbolic(2));
    const Dim span = aligns_corners ? max(size - 1, 1) : size;
    const Value centred = b.sub(doubled, b.symbolic(aligns_corners ? span : size - 1));
    const Value coordinate = b.div(b.cast(centred, DType::f64), dim_as(b, span, DType::f64));
    grid = b.add(grid, b.mul(along_axis(b, coordinate, axis + 1, axes + 2),
                             b.cast(column(axes - 1 - axis), DType::f64)));
  }
  return b.cast(grid, matrices.dtype());
}

}  // namespace hardtack
