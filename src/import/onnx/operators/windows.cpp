// Convolution and pooling.
#include "ops/windows.h"

#include <algorithm>

#include "import/onnx/operators.h"
#include "import/onnx/operators/sliding.h"
#include "ops/indexing.h"
#include "ops/patches.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

Values lower_conv(Builder& b, NodeView& node) {
  const Value weights = conv_weights(b, node, node.input(1));
  return {convolve(b, node.input(0), weights, node.optional_input(2), conv_sliding(node, weights),
                   node.integer("group", 1))};
}

Values lower_conv_transpose(Builder& b, NodeView& node) {
  const Value weights = conv_weights(b, node, node.input(1));
  const Sliding sliding = conv_sliding(node, weights);
  const std::size_t rank = sliding.axes.size();
  std::optional<Shape> space;
  if (Integers sizes = node.integers("output_shape", Integers{}); !sizes.empty()) {
    // Some exporters list the batch and the channels too.
    if (sizes.size() == rank + 2) sizes.erase(sizes.begin(), sizes.begin() + 2);
    if (sizes.size() != rank) throw UserError("output_shape must have {} sizes", rank);
    space = to_shape(sizes);
  }
  return {convolve_transposed(b, node.input(0), weights, node.optional_input(2), sliding,
                              node.integer("group", 1), list_of(node, "output_padding", rank, 0),
                              space)};
}

Values lower_deform_conv(Builder& b, NodeView& node) {
  const Value weights = conv_weights(b, node, node.input(1));
  if (node.has("auto_pad")) throw UserError("the padding must be given by 'pads'");
  const Deformation deformation{node.input(2), node.optional_input(4),
                                node.integer("offset_group", 1)};
  return {convolve_deformed(b, node.input(0), weights, node.optional_input(3),
                            conv_sliding(node, weights), node.integer("group", 1), deformation)};
}

Values lower_col2im(Builder& b, NodeView& node) {
  const Shape space = to_sizes(b, node.input(1), "size");
  const Shape window = to_sizes(b, node.input(2), "window");
  if (node.has("auto_pad")) throw UserError("the padding must be given by 'pads'");
  const Sliding sliding = read_sliding(node, Integers(space.size(), 1));
  return {fold_patches(b, node.input(0), space, window, sliding)};
}

/// For each row-major position in `x`, its position when space is stored in the reverse order.
Value column_major_positions(Builder& b, Value x) {
  Shape shape = x.shape();
  Axes order = axis_range(0, x.rank());
  std::reverse(shape.begin() + 2, shape.end());
  std::reverse(order.begin() + 2, order.end());
  const Dim count = element_count(shape);
  return b.reshape(b.transpose(b.reshape(b.iota(count), shape), order), {count});
}

Values lower_max_pool(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const Sliding sliding = pool_sliding(node);
  const bool is_column_major = node.flag("storage_order");
  const Value largest = max_pool(b, x, sliding);
  if (!node.has_output(1)) return {largest};
  const Value positions = max_pool_positions(b, x, sliding);
  return {largest,
          is_column_major ? b.gather(column_major_positions(b, x), positions, 0) : positions};
}

Values lower_max_unpool(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const Sliding sliding = read_sliding(node, node.integers("kernel_shape"));
  Shape shape = expect_rank(x, static_cast<int>(sliding.axes.size()) + 2, "the input").shape();
  for (std::size_t i = 0; i < sliding.axes.size(); ++i) {
    const SlidingAxis& axis = sliding.axes[i];
    shape[i + 2] = (shape[i + 2] - 1) * axis.stride + axis.size - axis.before - axis.after;
  }
  if (const Value given = node.optional_input(2)) shape = to_sizes(b, given, "size");
  for (const Dim& size : shape) b.require_at_most(0, size, "the padding is larger than the output");
  const Value positions = b.reshape(node.input(1), joined(x.shape(), {1}));
  const Value zeros = b.full(x.dtype(), {element_count(shape)}, 0);
  return {b.reshape(scatter_nd(b, zeros, positions, x, std::nullopt), shape)};
}

Values lower_average_pool(Builder& b, NodeView& node) {
  return {average_pool(b, node.input(0), pool_sliding(node), node.flag("count_include_pad"))};
}

Values lower_lp_pool(Builder& b, NodeView& node) {
  const std::int64_t p = node.integer("p", 2);
  return {norm_root(b, sum_pool(b, norm_terms(b, node.input(0), p), pool_sliding(node)), p)};
}

Axes space_axes(Value x) { return axis_range(2, expect_min_rank(x, 2, "the input").rank()); }

Values lower_global_average_pool(Builder& b, NodeView& node) {
  return {reduce_mean(b, node.input(0), space_axes(node.input(0)))};
}

Values lower_global_max_pool(Builder& b, NodeView& node) {
  return {b.reduce(ScalarOp::max, node.input(0), space_axes(node.input(0)))};
}

Values lower_global_lp_pool(Builder& b, NodeView& node) {
  return {reduce_norm(b, node.input(0), space_axes(node.input(0)), node.integer("p", 2))};
}

}  // namespace

OperatorTable window_operators() {
  return {
      {"AveragePool", lower_average_pool},
      {"Col2Im", lower_col2im},
      {"Conv", lower_conv},
      {"ConvTranspose", lower_conv_transpose},
      {"DeformConv", lower_deform_conv},
      {"GlobalAveragePool", lower_global_average_pool},
      {"GlobalLpPool", lower_global_lp_pool},
      {"GlobalMaxPool", lower_global_max_pool},
      {"LpPool", lower_lp_pool},
      {"MaxPool", lower_max_pool},
      {"MaxUnpool", lower_max_unpool, Halves::kept},
  };
}

}  // namespace hardtack::onnx
