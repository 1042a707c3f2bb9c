#include "ops/windows.h"

#include <algorithm>

#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

/// A Sliding, worked out for one input.
struct Placement {
  std::vector<Window> windows;
  std::vector<Dim> after;
  Shape space;  ///< Of the result.
};

void check_sliding(Value x, const Sliding& sliding) {
  expect_rank(x, static_cast<int>(sliding.axes.size()) + 2, "the input");
  const auto check = [](std::string_view name, std::int64_t value, std::int64_t least) {
    if (value >= least && value <= max_axis_size) return;
    throw UserError("a {} is {}, but must be from {} to {}", name, value, least, max_axis_size);
  };
  for (const SlidingAxis& axis : sliding.axes) {
    check("window's size", axis.size, 1);
    check("stride", axis.stride, 1);
    check("dilation", axis.dilation, 1);
    check("padding", axis.before, 0);
    check("padding", axis.after, 0);
  }
}

std::int64_t span_of(const SlidingAxis& axis) { return (axis.size - 1) * axis.dilation + 1; }

/// The part of the padding that goes first.
Dim leading_share(const Dim& total, Padding padding) {
  return padding == Padding::same_upper ? floor_div(total, 2) : ceil_div(total, 2);
}

/// For Padding::given.
Dim count_windows(Builder& b, const Dim& size, const SlidingAxis& axis, const Sliding& sliding) {
  const std::string too_small = "the input is smaller than the window";
  const std::int64_t overhang = sliding.rounds_up ? axis.stride - 1 : 0;
  const std::int64_t shortest = span_of(axis) - axis.before - axis.after - overhang;
  Dim room = size - shortest;
  if (sliding.clips_window && axis.stride > 1 && shortest > 1) {
    b.require_at_most(std::max<std::int64_t>(shortest - axis.stride + 1, 1), size, too_small);
    room = max(room, 0);
  }
  Dim count = floor_div(room, axis.stride) + 1;
  // No window starts in the padding at the end.
  if (sliding.rounds_up) count = min(count, ceil_div(axis.before + size, axis.stride));
  b.require_at_most(1, count, too_small);
  return count;
}

Placement place(Builder& b, Value x, const Sliding& sliding) {
  check_sliding(x, sliding);
  Placement placement;
  for (int i = 0; i < std::ssize(sliding.axes); ++i) {
    const SlidingAxis& axis = sliding.axes[i];
    const Dim& size = x.dim(i + 2);
    Dim before = axis.before;
    Dim after = axis.after;
    Dim count;
    if (sliding.padding == Padding::given) {
      count = count_windows(b, size, axis, sliding);
    } else {
      count = ceil_div(size, axis.stride);
      const Dim total = max((count - 1) * axis.stride + span_of(axis) - size, 0);
      before = leading_share(total, sliding.padding);
      after = total - before;
    }
    placement.windows.push_back({axis.size, axis.stride, axis.dilation, before});
    placement.after.push_back(after);
    placement.space.push_back(count);
  }
  return placement;
}

Value to_channels_last(Builder& b, Value x) { return b.move_axis(x, 1, x.rank() - 1); }

Value to_channels_first(Builder& b, Value x) { return b.move_axis(x, x.rank() - 1, 1); }

/// `x` is channels-last.
Value add_bias(Builder& b, Value x, Value bias) {
  if (!bias) return x;
  expect_rank(bias, 1, "the bias");
  return b.add(x, b.expect_shape(bias, {x.dim(-1)}, "the bias does not fit the weights"));
}

/// `x` and the result are channels-last.
Value pool(Builder& b, ScalarOp combine, Value x, const Placement& placement) {
  std::vector<Window> windows = placement.windows;
  windows.insert(windows.begin(), Window{});
  windows.emplace_back();
  const Shape result = joined(joined({x.dim(0)}, placement.space), {x.dim(-1)});
  return b.window_reduce(combine, x, std::move(windows), result);
}

/// For each window along an axis, how many of its cells are in an input of that size.
Value cells_inside(Builder& b, DType dtype, const Window& window, const Dim& size,
                   const Dim& count) {
  const Dim last_cell = (count - 1) * window.stride + (window.size - 1) * window.dilation;
  if (window.padding == Dim(0) && provably_lt(last_cell, size)) {
    return dim_as(b, window.size, dtype);
  }
  return b.window_reduce(ScalarOp::add, b.full(dtype, {size}, 1), {window}, {count});
}

Value average(Builder& b, Value x, const Placement& placement, bool counts_padding) {
  Value divisor = b.like(x, 1);
  for (int i = 0; i < std::ssize(placement.windows); ++i) {
    Window window = placement.windows[i];
    Dim size = x.dim(i + 2);
    if (counts_padding) {
      size += window.padding + placement.after[i];
      window.padding = 0;
    }
    const Value cells = cells_inside(b, x.dtype(), window, size, placement.space[i]);
    divisor = b.mul(divisor, along_axis(b, cells, i + 1, x.rank()));
  }
  const Value sums = pool(b, ScalarOp::add, to_channels_last(b, x), placement);
  return to_channels_first(b, b.div(sums, divisor));
}

void check_groups(std::int64_t groups) {
  if (groups < 1) throw UserError("there are {} groups, but there must be at least one", groups);
}

/// Adaptive pooling of one axis, by cells of any lengths.
Value pool_unevenly(Builder& b, Value x, int axis, const Dim& count, bool averages) {
  const Dim& size = x.dim(axis);
  const Shape grid = {count, ceil_div(size, count) + 1};
  const Value cells = b.symbolic(count);
  const Value scaled = b.mul(b.iota({count, 1}, 0), b.symbolic(size));
  const Value first = b.div(scaled, cells);
  const Value last = b.div(b.add(scaled, b.symbolic(size - 1)), cells);
  const Value places = b.add(first, b.iota(grid, 1));
  const Value members = b.gather(x, b.min(places, last), axis);
  if (!averages) return b.squeeze(b.reduce(ScalarOp::max, members, {axis + 1}), {axis + 1});

  const Shape ones(x.rank() - axis - 1, 1);
  const auto spread = [&](Value table) { return b.reshape(table, joined(table.shape(), ones)); };
  const Value terms = b.select(spread(b.less_equal(places, last)), members, b.like(x, 0));
  const Value lengths = b.cast(b.add(b.sub(last, first), b.symbolic(1)), x.dtype());
  return b.squeeze(b.div(reduce_sum(b, terms, {axis + 1}), spread(lengths)), {axis + 1});
}

Value adaptive_pool(Builder& b, Value x, const Shape& space, bool averages) {
  expect_rank(x, static_cast<int>(space.size()) + 2, "the input");
  Axes whole;
  Sliding even{.axes = std::vector<SlidingAxis>(space.size())};
  bool has_even_cells = false;
  for (int axis = 2; axis < x.rank(); ++axis) {
    const Dim& count = space[axis - 2];
    const Dim size = x.dim(axis);
    b.require_at_most(1, size, "an empty axis cannot be pooled");
    b.require_at_most(1, count, "a pool's result cannot be empty");
    if (count == size) continue;
    const std::optional<std::int64_t> length = floor_div(size, count).as_constant();
    if (count == Dim(1)) {
      whole.push_back(axis);
    } else if (length && count * *length == size) {
      even.axes[axis - 2] = {.size = *length, .stride = *length};
      has_even_cells = true;
    } else {
      x = pool_unevenly(b, x, axis, count, averages);
    }
  }
  if (has_even_cells) x = averages ? average_pool(b, x, even, false) : max_pool(b, x, even);
  if (whole.empty()) return x;
  return averages ? reduce_mean(b, x, whole) : b.reduce(ScalarOp::max, x, whole);
}

}  // namespace

Value convolve(Builder& b, Value x, Value weights, Value bias, const Sliding& sliding,
               std::int64_t groups) {
  check_groups(groups);
  const Placement placement = place(b, x, sliding);
  const Value sums =
      b.conv(to_channels_last(b, x), weights, placement.windows, groups, placement.space);
  return to_channels_first(b, add_bias(b, sums, bias));
}

Value convolve_by(Builder& b, Value x, const Sliding& sliding, std::int64_t groups,
                  const DataConvolver& convolver) {
  check_groups(groups);
  const Placement placement = place(b, x, sliding);
  return to_channels_first(
      b, convolver(to_channels_last(b, x), {placement.windows, groups}, placement.space));
}

Value convolve_transposed(Builder& b, Value x, Value weights, Value bias, const Sliding& sliding,
                          std::int64_t groups, const Extents& extra,
                          const std::optional<Shape>& result_space) {
  check_groups(groups);
  check_sliding(x, sliding);
  std::vector<Window> windows;
  Shape space;
  for (int i = 0; i < std::ssize(sliding.axes); ++i) {
    const SlidingAxis& axis = sliding.axes[i];
    const Dim& size = x.dim(i + 2);
    if (extra[i] < 0) throw UserError("the output's padding must not be negative");
    const Dim full = (size - 1) * axis.stride + span_of(axis) + extra[i];
    Dim before = axis.before;
    Dim count = full - axis.before - axis.after;
    if (result_space || sliding.padding != Padding::given) {
      count = result_space ? (*result_space)[i] : size * axis.stride;
      // Cells that no input reaches are added at the end.
      before = leading_share(max(full - count, 0), sliding.padding);
    }
    b.require_at_most(0, count, "the padding is larger than the output");
    windows.push_back({axis.size, axis.stride, axis.dilation, before});
    space.push_back(count);
  }
  const Value sums = conv_transpose(b, to_channels_last(b, x), weights, windows, groups, space);
  return to_channels_first(b, add_bias(b, sums, bias));
}

Value max_pool(Builder& b, Value x, const Sliding& sliding) {
  const Placement placement = place(b, x, sliding);
  return to_channels_first(b, pool(b, ScalarOp::max, to_channels_last(b, x), placement));
}

Value max_pool_positions(Builder& b, Value x, const Sliding& sliding) {
  const Placement placement = place(b, x, sliding);
  const Dim none = element_count(x.shape());
  const int rank = 2 * x.rank() - 2;

  // Each axis of space becomes two: the window, and the cell in it.
  Value cells = x;
  Value positions = b.reshape(b.iota(none), x.shape());
  Value is_inside = b.scalar(DType::boolean, 1);
  Axes cell_axes;
  for (int i = 0; i < std::ssize(placement.windows); ++i) {
    const Window& window = placement.windows[i];
    const int axis = 2 + 2 * i;
    const Shape grid = {placement.space[i], window.size};
    const Value start = b.mul(b.iota(grid, 0), b.symbolic(window.stride));
    const Value offset = b.mul(b.iota(grid, 1), b.symbolic(window.dilation));
    const Value place = b.sub(b.add(start, offset), b.symbolic(window.padding));
    const Value fits =
        logical_and(b, b.less_equal(b.symbolic(0), place), b.less(place, b.symbolic(x.dim(i + 2))));
    cells = b.gather(cells, place, axis);
    positions = b.gather(positions, place, axis);
    is_inside = logical_and(b, is_inside, b.reshape(fits, joined(grid, Shape(rank - axis - 2, 1))));
    cell_axes.push_back(axis + 1);
  }
  const Value largest = b.unsqueeze(max_pool(b, x, sliding), cell_axes);
  const Value is_largest = b.apply(ScalarOp::bit_or, {b.equal(cells, largest), is_nan(b, cells)});
  const Value found = b.select(logical_and(b, is_inside, is_largest), positions, b.symbolic(none));
  return b.squeeze(b.reduce(ScalarOp::min, found, cell_axes), cell_axes);
}

Value sum_pool(Builder& b, Value x, const Sliding& sliding) {
  const Placement placement = place(b, x, sliding);
  return to_channels_first(b, pool(b, ScalarOp::add, to_channels_last(b, x), placement));
}

Value average_pool(Builder& b, Value x, const Sliding& sliding, bool counts_padding) {
  return average(b, x, place(b, expect_float(x), sliding), counts_padding);
}

Value average_pool_padded_evenly(Builder& b, Value x, const Sliding& sliding) {
  Placement placement = place(b, expect_float(x), sliding);
  for (std::size_t i = 0; i < placement.after.size(); ++i) {
    placement.after[i] = placement.windows[i].padding;
  }
  return average(b, x, placement, true);
}

Value adaptive_max_pool(Builder& b, Value x, const Shape& space) {
  return adaptive_pool(b, x, space, false);
}

Value adaptive_average_pool(Builder& b, Value x, const Shape& space) {
  return adaptive_pool(b, expect_float(x), space, true);
}

}  // namespace hardtack
