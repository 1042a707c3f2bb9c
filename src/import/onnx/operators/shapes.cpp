// Operators that rearrange axes.
#include "ops/shapes.h"

#include <algorithm>

#include "import/onnx/operators.h"

namespace hardtack::onnx {
namespace {

Axes sorted_axes(const Integers& listed, int rank) {
  Axes axes = normalize_axes(listed, rank);
  std::sort(axes.begin(), axes.end());
  return axes;
}

Values lower_reshape(Builder& b, NodeView& node) {
  return {reshape_to(b, node.input(0), node.input(1), !node.flag("allowzero"))};
}

Values lower_flatten(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const std::int64_t listed = node.integer("axis", 1);
  const int axis = listed == x.rank() ? x.rank() : normalize_axis(listed, x.rank());
  return {b.reshape(x, {element_count(sub_shape(x.shape(), 0, axis)),
                        element_count(sub_shape(x.shape(), axis, x.rank()))})};
}

Values lower_squeeze(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const std::optional<Integers> listed = node.attribute_or_input("axes", 1, 13);
  if (listed && !listed->empty()) return {b.squeeze(x, sorted_axes(*listed, x.rank()))};

  Axes axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim& size = x.dim(axis);
    if (size == Dim(1)) {
      axes.push_back(axis);
    } else if (!size.is_constant()) {
      // The rank is settled now, so a dynamic axis stays, and must not turn out to be 1.
      b.require_at_most(1, max(size - 1, 1 - size),
                        "Squeeze has no axes, and a dynamic axis is 1; fix that axis with --shape");
    }
  }
  return {b.squeeze(x, axes)};
}

Values lower_unsqueeze(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const Integers axes = node.opset() < 13 ? node.integers("axes") : node.constant_integers(1);
  return {b.unsqueeze(x, sorted_axes(axes, x.rank() + static_cast<int>(axes.size())))};
}

Values lower_transpose(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  Axes permutation = axis_range(0, x.rank());
  std::reverse(permutation.begin(), permutation.end());
  if (node.has("perm")) permutation = normalize_axes(node.integers("perm"), x.rank());
  expect_rank(x, static_cast<int>(permutation.size()), "the input");
  return {b.transpose(x, permutation)};
}

Values lower_expand(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  return {b.broadcast_to(x, b.broadcast_shapes(x.shape(), to_sizes(b, node.input(1), "size")))};
}

Values lower_tile(Builder& b, NodeView& node) {
  return {tile(b, node.input(0), to_sizes(b, node.input(1), "repeat"))};
}

template <Value (*move_blocks)(Builder&, Value, std::int64_t, bool)>
Values with_blocks(Builder& b, NodeView& node) {
  const bool channel_major = node.choice<bool>("mode", {{"DCR", false}, {"CRD", true}});
  return {move_blocks(b, node.input(0), node.integer("blocksize"), channel_major)};
}

}  // namespace

OperatorTable shape_operators() {
  return {
      {"DepthToSpace", with_blocks<depth_to_space>, Halves::kept},
      {"Expand", lower_expand, Halves::kept},
      {"Flatten", lower_flatten, Halves::kept},
      {"Reshape", lower_reshape, Halves::kept},
      {"SpaceToDepth", with_blocks<space_to_depth>, Halves::kept},
      {"Squeeze", lower_squeeze, Halves::kept},
      {"Tile", lower_tile, Halves::kept},
      {"Transpose", lower_transpose, Halves::kept},
      {"Unsqueeze", lower_unsqueeze, Halves::kept},
  };
}

}  // namespace hardtack::onnx
