// Points are laid out as [region, bin down, bin across, sample down, sample across]. All regions
// have as many samples as the largest one needs.
#include "ops/regions.h"

#include "ops/arithmetic.h"
#include "ops/indexing.h"
#include "ops/interpolation.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

constexpr int point_rank = 5;

/// Where the regions start and end along an axis of space, and the numbers of the bins there.
struct Span {
  Value start;
  Value end;
  Value bin;
  Value bin_count;
};

Span span_along(Builder& b, const Regions& regions, int axis) {
  const Value boxes = b.expect_shape(expect_rank(regions.boxes, 2, "the tensor of boxes"),
                                     {regions.images.dim(0), 4}, "the boxes must be [regions, 4]");
  const std::int64_t bins = regions.bins[axis];
  if (bins < 1) throw UserError("an axis has {} bins, but must have at least one", bins);
  const auto edge = [&](int column) {
    return along_axis(b, take(b, boxes, 1, column), 0, point_rank);
  };
  return {edge(1 - axis), edge(3 - axis),
          along_axis(b, b.cast(b.iota(bins), boxes.dtype()), 1 + axis, point_rank),
          dim_as(b, bins, boxes.dtype())};
}

/// The numbers of the samples along an axis of space, as many as the greatest of `counts`.
Value sample_numbers(Builder& b, Value counts, int axis) {
  const Value most =
      b.reduce(ScalarOp::max, b.cast(counts, DType::i64), axis_range(0, counts.rank()));
  const Dim size = to_size(b, b.max(most, b.symbolic(1)), "samples");
  return along_axis(b, b.cast(b.iota(size), counts.dtype()), 3 + axis, point_rank);
}

Value read_points(Builder& b, Value x, const Regions& regions, const std::vector<Taps>& taps,
                  ScalarOp combine) {
  const Value image = along_axis(b, checked_positions(b, regions.images, x.dim(0)), 0, point_rank);
  return interpolate(b, b.move_axis(x, 1, 3), image, taps, combine);
}

Value for_channels(Builder& b, Value points) { return b.unsqueeze(points, {points.rank()}); }

Value to_result(Builder& b, Value bins) { return b.move_axis(b.squeeze(bins, {3, 4}), 3, 1); }

void check_regions(Value x, const Regions& regions) {
  expect_rank(expect_float(x), 4, "the input");
  expect_rank(regions.images, 1, "the tensor of batch indices");
}

}  // namespace

Value align_regions(Builder& b, Value x, const Regions& regions, const RegionSampling& sampling) {
  check_regions(x, regions);
  const Value zero = b.like(x, 0);
  const Value one = b.like(x, 1);
  const Value half = b.like(x, 0.5);
  std::vector<Taps> taps;
  Value is_wanted = b.scalar(DType::boolean, 1);
  Value total = one;
  for (int axis = 0; axis < 2; ++axis) {
    const Span span = span_along(b, regions, axis);
    const Value start = sampling.is_legacy ? span.start : b.sub(span.start, half);
    const Value length = b.sub(span.end, span.start);
    const Value bin_size = b.div(sampling.is_legacy ? b.max(length, one) : length, span.bin_count);
    const Value count = sampling.samples > 0 ? dim_as(b, sampling.samples, x.dtype())
                                             : b.max(b.apply(ScalarOp::ceil, {bin_size}), zero);
    const Value sample = sample_numbers(b, count, axis);
    const Value at = b.add(b.add(start, b.mul(span.bin, bin_size)),
                           b.div(b.mul(b.add(sample, half), bin_size), count));

    // A sample within a cell's width of the image moves onto it, and any other is 0.
    const Value size = dim_as(b, x.dim(2 + axis), x.dtype());
    const Value is_near = logical_and(b, b.less_equal(b.like(x, -1), at), b.less_equal(at, size));
    taps.push_back(
        linear_taps(b, b.select(is_near, clip(b, at, zero, b.sub(size, one)), b.like(x, -2))));
    is_wanted = logical_and(b, is_wanted, b.less(sample, count));
    total = b.mul(total, count);
  }

  const ScalarOp combine = sampling.takes_largest ? ScalarOp::max : ScalarOp::add;
  const Value samples =
      b.select(for_channels(b, is_wanted), read_points(b, x, regions, taps, combine),
               b.constant(identity_of(combine, x.dtype())));
  const Value combined = b.reduce(combine, samples, {3, 4});
  total = for_channels(b, total);
  const Value pooled = sampling.takes_largest ? combined : b.div(combined, total);
  return to_result(b, b.select(b.equal(total, zero), zero, pooled));
}

Value max_pool_regions(Builder& b, Value x, const Regions& regions) {
  check_regions(x, regions);
  const Value zero = b.like(x, 0);
  const Value one = b.like(x, 1);
  const auto round_away = [&](Value edge) {
    const Value size = b.add(b.apply(ScalarOp::abs, {edge}), b.like(x, 0.5));
    return b.mul(sign(b, edge), b.apply(ScalarOp::floor, {size}));
  };
  std::vector<Taps> taps;
  for (int axis = 0; axis < 2; ++axis) {
    const Span span = span_along(b, regions, axis);
    const Value start = round_away(span.start);
    const Value length = b.max(b.add(b.sub(round_away(span.end), start), one), one);
    const auto boundary = [&](ScalarOp rounding, Value bin) {
      const Value offset = b.apply(rounding, {b.mul(bin, b.div(length, span.bin_count))});
      return clip(b, b.add(start, offset), zero, dim_as(b, x.dim(2 + axis), x.dtype()));
    };
    const Value first = boundary(ScalarOp::floor, span.bin);
    const Value end = boundary(ScalarOp::ceil, b.add(span.bin, one));
    // Spare samples repeat the last cell, and those of an empty bin lie outside the image.
    const Value cell =
        b.min(b.add(first, sample_numbers(b, b.sub(end, first), axis)), b.sub(end, one));
    taps.push_back(nearest_taps(b, b.select(b.less(first, end), cell, b.like(x, -1))));
  }
  const Value cells = read_points(b, x, regions, taps, ScalarOp::max);
  return to_result(b, b.reduce(ScalarOp::max, cells, {3, 4}));
}

}  // namespace hardtack
