#include "backend/solana/products/geometry.h"

#include <algorithm>

namespace hardtack::solana {
namespace {

bool is_pointwise(const Axis& axis) {
  return axis.cells == 1 && axis.stride == 1 && axis.padding == 0 && axis.inputs == axis.outputs;
}

Geometry of_matmul(const Node& node) {
  const Extents a = to_extents(node.operands[0].shape());
  const std::int64_t rows = a[a.size() - 2];
  const std::int64_t depth = a.back();
  const std::int64_t columns = node.result().dim(-1).value();
  return {.axes = {{.inputs = rows, .outputs = rows}},
          .groups = element_count(std::span(a).first(a.size() - 2)),
          .channels = depth,
          .filters = columns,
          .input_strides = {depth, rows * depth},
          .output_strides = {columns, rows * columns},
          .weight_strides = {depth * columns, 1, columns}};
}

Geometry of_conv(const Node& node, const op::Conv& conv) {
  const Extents x = to_extents(node.operands[0].shape());
  const Extents y = to_extents(node.results[0].shape);
  Geometry g{.images = x[0],
             .groups = conv.groups,
             .channels = x.back() / conv.groups,
             .filters = y.back() / conv.groups};
  for (std::size_t i = 0; i < conv.windows.size(); ++i) {
    const Window& window = conv.windows[i];
    const Axis axis{.inputs = x[1 + i],
                    .outputs = y[1 + i],
                    .cells = window.size,
                    .stride = y[1 + i] == 1 ? 1 : window.stride,
                    .dilation = window.size == 1 ? 1 : window.dilation,
                    .padding = window.padding.value()};
    if (!is_pointwise(axis) || axis.outputs != 1) g.axes.push_back(axis);
  }
  // Long lines are cheaper than many lines.
  if (std::ranges::all_of(g.axes, is_pointwise)) {
    const std::int64_t pixels = element_count(std::span(x).first(x.size() - 1));
    g.images = 1;
    g.axes = {{.inputs = pixels, .outputs = pixels}};
  }
  g.input_strides = {x.back(), g.channels};
  g.output_strides = {y.back(), g.filters};
  g.weight_strides = {g.filters * g.channels * g.cells(), g.channels * g.cells(), g.cells()};
  return g;
}

}  // namespace

std::int64_t Geometry::cells() const {
  std::int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.cells;
  return count;
}

std::int64_t Geometry::lines() const {
  std::int64_t count = images;
  for (std::size_t i = 0; i + 1 < axes.size(); ++i) count *= axes[i].outputs;
  return count;
}

Geometry geometry_of(const Node& product) {
  const auto* conv = product.as<op::Conv>();
  return conv != nullptr ? of_conv(product, *conv) : of_matmul(product);
}

}  // namespace hardtack::solana
