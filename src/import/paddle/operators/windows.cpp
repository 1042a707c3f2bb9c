// Convolution and pooling.
#include "ops/windows.h"

#include "import/paddle/operators.h"
#include "import/paddle/operators/layout.h"
#include "ops/shapes.h"

namespace hardtack::paddle {
namespace {

/// An attribute of `count` integers, each of which is `fallback` if it is absent or empty.
Integers list_of(NodeView& node, const char* name, std::size_t count, std::int64_t fallback) {
  Integers values = node.integers(name, Integers{});
  if (values.empty()) values.assign(count, fallback);
  if (values.size() != count) {
    throw UserError("'{}' has {} values, but needs {}", name, values.size(), count);
  }
  return values;
}

/// From strides, dilations, paddings and padding_algorithm, for a window of these sizes.
Sliding read_sliding(NodeView& node, const Integers& sizes) {
  enum class Algorithm : std::uint8_t { given, valid, same };
  const auto algorithm = node.choice<Algorithm>(
      "padding_algorithm",
      {{"EXPLICIT", Algorithm::given}, {"VALID", Algorithm::valid}, {"SAME", Algorithm::same}});
  const std::size_t rank = sizes.size();
  const Integers strides = list_of(node, "strides", rank, 1);
  const Integers dilations = list_of(node, "dilations", rank, 1);
  // There is one padding for each axis, or both of the first axis and then both of the second.
  const std::size_t sides = node.integers("paddings", Integers{}).size() == 2 * rank ? 2 : 1;
  Integers paddings = list_of(node, "paddings", sides * rank, 0);
  if (algorithm != Algorithm::given) paddings.assign(sides * rank, 0);

  Sliding sliding{.padding = algorithm == Algorithm::same ? Padding::same_upper : Padding::given};
  for (std::size_t i = 0; i < rank; ++i) {
    sliding.axes.push_back({sizes[i], strides[i], algorithm == Algorithm::same ? 1 : dilations[i],
                            paddings[sides * i], paddings[sides * (i + 1) - 1]});
  }
  return sliding;
}

Sliding conv_sliding(NodeView& node, Value filter) {
  const Shape window =
      sub_shape(expect_min_rank(filter, 3, "the filter").shape(), 2, filter.rank());
  if (!is_static(window)) {
    throw UserError("the window of the filter {} has no fixed size", filter.type())
        .with_hint("fix it with --shape");
  }
  return read_sliding(node, to_extents(window));
}

Values lower_conv(Builder& b, NodeView& node) {
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, node.input("Input"));
  const Value filter = node.input("Filter");
  const Sliding sliding = conv_sliding(node, filter);
  return {layout.restore(b, convolve(b, x, filter, {}, sliding, node.integer("groups", 1)))};
}

Values lower_conv_transpose(Builder& b, NodeView& node) {
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, node.input("Input"));
  const Value filter = node.input("Filter");
  Sliding sliding = conv_sliding(node, filter);
  const std::size_t rank = sliding.axes.size();
  const bool is_same = std::exchange(sliding.padding, Padding::given) != Padding::given;
  Integers extra = list_of(node, "output_padding", rank, 0);
  const Values sizes = node.integer_scalars("output_size");
  if (!sizes.empty() && sizes.size() != rank) throw UserError("output_size needs {} sizes", rank);
  // A size may add less than a stride, so this makes the most and cuts it.
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    extra[i] = std::max<std::int64_t>(sliding.axes[i].stride, 1) - 1;
  }
  Value y = convolve_transposed(b, x, filter, {}, sliding, node.integer("groups", 1), extra, {});

  for (int axis = 2; axis < y.rank(); ++axis) {
    const SlidingAxis& window = sliding.axes[axis - 2];
    // SAME takes off what a forward convolution of the same input would add.
    const Dim last_start = (ceil_div(x.dim(axis), window.stride) - 1) * window.stride;
    const Dim padding = is_same ? max(last_start + window.size - x.dim(axis), 0) : 0;
    Dim size = y.dim(axis) - padding;
    if (!sizes.empty()) {
      const Dim most = std::exchange(size, to_size(b, sizes[axis - 2], "size"));
      const std::string message = "output_size does not fit the input";
      b.require_at_most(size, most, message);
      b.require_at_most(most - extra[axis - 2], size, message);
    }
    y = b.slice(y, axis, floor_div(padding, 2), size);
  }
  return {layout.restore(b, y)};
}

/// Paddle gives no meaningful result for a window that has none of the input in it.
void require_filled_windows(Builder& b, Value x, const Sliding& sliding) {
  for (int i = 0; i < std::ssize(sliding.axes); ++i) {
    const SlidingAxis& axis = sliding.axes[i];
    if (axis.before >= axis.size || axis.after >= axis.size) {
      throw UserError("the padding must be smaller than the window");
    }
    if (!sliding.rounds_up || axis.after + axis.stride <= axis.size) continue;
    const Dim end = axis.before + x.dim(i + 2);
    b.require_at_most(ceil_div(end + axis.after - axis.size, axis.stride) * axis.stride + 1, end,
                      "with ceil_mode, the last window lies outside the input");
  }
}

Value pool_by_windows(Builder& b, NodeView& node, Value x, const Integers& sizes, bool averages) {
  if (node.has("dilations")) throw UserError("a dilated pool is not supported");
  Sliding sliding = read_sliding(node, sizes);
  sliding.rounds_up = node.flag("ceil_mode");
  sliding.clips_window = true;
  const bool excludes_padding = node.flag("exclusive", true);
  const Value y = !averages          ? max_pool(b, x, sliding)
                  : excludes_padding ? average_pool(b, x, sliding, false)
                                     : average_pool_padded_evenly(b, x, sliding);
  require_filled_windows(b, x, sliding);
  return y;
}

Values lower_pool(Builder& b, NodeView& node) {
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, expect_min_rank(node.input(), 3, "the input"));
  const bool averages = node.choice<bool>("pooling_type", {{"max", false}, {"avg", true}});
  const bool is_global = node.flag("global_pooling");
  const Names sizes = {"ksize", "kernel_size"};
  if (!node.flag("adaptive") && !is_global) {
    return {layout.restore(b, pool_by_windows(b, node, x, node.integers(sizes), averages))};
  }
  node.ignore(sizes);
  node.ignore({"strides", "paddings", "padding_algorithm", "ceil_mode", "exclusive"});
  const Shape space =
      is_global ? Shape(x.rank() - 2, 1) : to_sizes(b, node.integer_vector(sizes), "size");
  return {layout.restore(
      b, averages ? adaptive_average_pool(b, x, space) : adaptive_max_pool(b, x, space))};
}

}  // namespace

OperatorTable window_operators() {
  constexpr std::string_view forward = "conv2d depthwise_conv2d conv3d";
  constexpr std::string_view backward =
      "conv2d_transpose depthwise_conv2d_transpose conv3d_transpose";
  return {
      {forward, forward, lower_conv, "Input Filter", "Output"},
      {backward, backward, lower_conv_transpose, "Input Filter output_size", "Output"},
      {"pool2d pool3d", "pool2d pool3d", lower_pool, "X ksize"},
  };
}

}  // namespace hardtack::paddle
