// Operators that split, repeat, pad or reorder a tensor.
#include <algorithm>

#include "import/paddle/operators.h"
#include "import/paddle/operators/layout.h"
#include "ops/arithmetic.h"
#include "ops/lists.h"
#include "ops/selection.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::paddle {
namespace {

bool is_left_open(Value size) { return known_splat(size) == -1.0; }

/// Each axis is counted in the result of inserting those before it.
Values lower_unsqueeze(Builder& b, NodeView& node) {
  Value x = node.input();
  for (const std::int64_t axis : node.integers({"AxesTensor", "AxesTensorList", "axes"})) {
    if (x.rank() == max_rank) throw UserError("its result has more than {} axes", max_rank);
    x = b.unsqueeze(x, {normalize_axis(axis, x.rank() + 1)});
  }
  return {x};
}

Values lower_split(Builder& b, NodeView& node) {
  node.ignore("num");  // There are as many parts as results.
  const Value x = node.input();
  const int axis = node.axis({"AxisTensor", "axis"}, x.rank(), 0);
  const Values sections = node.integer_scalars({"SectionsTensorList", "sections"});
  const int count = node.output_count();
  if (sections.empty()) return split(b, x, axis, Shape(count, floor_div(x.dim(axis), count)));

  Shape sizes;
  Dim rest = x.dim(axis);
  for (const Value section : sections) {
    sizes.push_back(is_left_open(section) ? Dim(0) : to_size(b, section, "section"));
    rest = rest - sizes.back();
  }
  if (const auto open = std::ranges::find_if(sections, is_left_open); open != sections.end()) {
    b.require_at_most(0, rest, "the sections are longer than the axis");
    sizes[open - sections.begin()] = max(rest, 0);
  }
  return split(b, x, axis, sizes);
}

Values lower_unstack(Builder& b, NodeView& node) {
  node.ignore("num");
  const Value x = node.input();
  const int axis = node.axis("axis", x.rank(), 0);
  Values parts = split(b, x, axis, Shape(node.output_count(), 1));
  for (Value& part : parts) part = b.squeeze(part, {axis});
  return parts;
}

Shape with_leading_ones(const Shape& shape, std::size_t rank) {
  return joined(Shape(std::max(rank, shape.size()) - shape.size(), 1), shape);
}

Values lower_expand(Builder& b, NodeView& node) {
  const Value x = node.input();
  if (const Value model = node.optional_input("Y")) {
    node.ignore("target_shape");
    return {b.broadcast_to(x, model.shape())};
  }
  const Values sizes =
      node.integer_scalars({"Shape", "expand_shapes_tensor", "shape", "target_shape"});
  Shape shape = with_leading_ones(x.shape(), sizes.size());
  if (sizes.size() != shape.size()) {
    throw UserError("there are {} sizes for {}", sizes.size(), x.type());
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!is_left_open(sizes[i])) shape[i] = to_size(b, sizes[i], "size");
  }
  return {b.broadcast_to(x, shape)};
}

Values lower_tile(Builder& b, NodeView& node) {
  const Value given = node.integer_vector({"RepeatTimes", "repeat_times_tensor", "repeat_times"});
  const Shape repeats = with_leading_ones(to_sizes(b, given, "repeat"), node.input().rank());
  const Value x = b.reshape(node.input(), with_leading_ones(node.input().shape(), repeats.size()));
  return {tile(b, x, repeats)};
}

Values lower_repeat_interleave(Builder& b, NodeView& node) {
  node.ignore("output_size");
  const Value x = node.input();
  const Dim times =
      to_size(b, node.scalar({"RepeatsTensor", "Repeats", "repeats"}, DType::i64), "repeat");
  return {repeat_each(b, x, node.axis({"dim", "axis"}, x.rank()), times)};
}

Values lower_meshgrid(Builder& b, NodeView& node) {
  Values vectors = node.inputs();
  Shape shape;
  for (const Value vector : vectors) shape.push_back(element_count(vector.shape()));
  const int rank = static_cast<int>(shape.size());
  for (int axis = 0; axis < rank; ++axis) {
    vectors[axis] = b.broadcast_to(along_axis(b, flatten(b, vectors[axis]), axis, rank), shape);
  }
  return vectors;
}

Values lower_flip(Builder& b, NodeView& node) {
  Value x = node.input();
  for (const int axis : normalize_axes(node.integers("axis"), x.rank())) x = reverse(b, x, axis);
  return {x};
}

/// With no axes, all elements roll as one vector.
Values lower_roll(Builder& b, NodeView& node) {
  Value x = node.input();
  Integers axes = node.integers("axis", Integers{});
  if (axes.empty()) {
    x = flatten(b, x);
    axes = {0};
  }
  const Values shifts = node.integer_scalars({"ShiftsTensor", "shifts"});
  if (shifts.size() != axes.size()) {
    throw UserError("there are {} shifts for {} axes", shifts.size(), axes.size());
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int axis = normalize_axis(axes[i], x.rank());
    const Dim size = x.dim(axis);
    x = b.gather(x, floor_mod(b, b.sub(b.iota(size), shifts[i]), b.symbolic(size)), axis);
  }
  return {b.reshape(x, node.input().shape())};
}

/// Two amounts for each of `axes`: what goes before it, and after.
Value pad_axes(Builder& b, NodeView& node, Value x, const Axes& axes, PadMode mode) {
  const Values amounts = node.integer_scalars({"Paddings", "paddings"});
  if (amounts.size() != 2 * axes.size()) {
    throw UserError("there are {} paddings for {} axes", amounts.size(), axes.size());
  }
  std::vector<Dim> before(x.rank());
  std::vector<Dim> after(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = to_offset(b, amounts[2 * i], "padding");
    after[axes[i]] = to_offset(b, amounts[2 * i + 1], "padding");
  }
  return pad(b, x, before, after, mode, node.scalar({"pad_value", "value"}, x.dtype(), 0));
}

Values lower_pad(Builder& b, NodeView& node) {
  const Value x = node.input();
  return {pad_axes(b, node, x, axis_range(0, x.rank()), PadMode::constant)};
}

Values lower_pad3d(Builder& b, NodeView& node) {
  const auto mode = node.choice<PadMode>("mode", {{"constant", PadMode::constant},
                                                  {"reflect", PadMode::reflect},
                                                  {"replicate", PadMode::edge},
                                                  {"circular", PadMode::wrap}});
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, expect_rank(node.input(), 5, "the input"));
  return {layout.restore(b, pad_axes(b, node, x, {4, 3, 2}, mode))};
}

template <Value (*move_blocks)(Builder&, Value, std::int64_t, bool)>
Values lower_pixel_shuffle(Builder& b, NodeView& node) {
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, node.input());
  const std::int64_t block = node.integer({"upscale_factor", "downscale_factor"});
  return {layout.restore(b, move_blocks(b, x, block, true))};
}

Values lower_channel_shuffle(Builder& b, NodeView& node) {
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, expect_rank(node.input(), 4, "the input"));
  const std::int64_t groups = node.integer("groups");
  if (groups < 1) throw UserError("there are {} groups", groups);
  const Value grouped =
      b.reshape(x, {x.dim(0), groups, floor_div(x.dim(1), groups), x.dim(2), x.dim(3)});
  return {layout.restore(b, b.reshape(b.move_axis(grouped, 1, 2), x.shape()))};
}

}  // namespace

OperatorTable rearranging_operators() {
  return {
      {"channel_shuffle", "channel_shuffle", lower_channel_shuffle},
      {"expand_as_v2", "expand_as", lower_expand, "X Y"},
      {"expand_v2", "expand", lower_expand, "X Shape"},
      {"flip", "flip", lower_flip},
      {"meshgrid", "meshgrid", lower_meshgrid},
      {"pad", "pad", lower_pad, "X pad_value"},
      {"pad3d", "pad3d", lower_pad3d, "X Paddings"},
      {"pixel_shuffle", "pixel_shuffle", lower_pixel_shuffle<depth_to_space>},
      {"pixel_unshuffle", "pixel_unshuffle", lower_pixel_shuffle<space_to_depth>},
      {"repeat_interleave", "repeat_interleave", lower_repeat_interleave},
      {"roll", "roll", lower_roll, "X ShiftsTensor"},
      {"split", "split", lower_split, "X sections AxisTensor"},
      {"", "split_with_num", lower_split, "X AxisTensor"},
      {"tile", "tile", lower_tile, "X RepeatTimes"},
      {"unbind", "unbind", lower_unstack},
      {"unsqueeze unsqueeze2", "unsqueeze unsqueeze_", lower_unsqueeze, "X axes"},
      {"unstack", "unstack", lower_unstack, "X", "Y"},
  };
}

}  // namespace hardtack::paddle
