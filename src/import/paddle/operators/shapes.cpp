#include "ops/shapes.h"

#include <algorithm>

#include "import/paddle/operators.h"
#include "ops/arithmetic.h"

namespace hardtack::paddle {
namespace {

template <DType dtype>
Values lower_shape(Builder& b, NodeView& node) {
  const Value x = node.input("Input");
  return {b.cast(b.symbolic(x.shape(), {x.rank()}), dtype)};
}

Values lower_reshape(Builder& b, NodeView& node) {
  const Names sizes = {"ShapeTensor", "Shape", "shape"};
  if (!node.has(sizes)) throw UserError("it has no 'shape'");
  return {reshape_to(b, node.input(), node.integer_vector(sizes), true)};
}

Values lower_transpose(Builder& b, NodeView& node) {
  const Value x = node.input();
  node.ignore("data_format");
  const Axes order = normalize_axes(node.integers({"axis", "perm"}), x.rank());
  if (std::ssize(order) != x.rank()) {
    throw UserError("it orders {} axes, but the input is {}", order.size(), x.type());
  }
  return {b.transpose(x, order)};
}

Values lower_flatten(Builder& b, NodeView& node) {
  const Value x = node.input().rank() == 0 ? b.reshape(node.input(), {1}) : node.input();
  const int first = node.axis("start_axis", x.rank(), 1);
  const int end = node.axis("stop_axis", x.rank(), 1) + 1;
  if (first >= end) throw UserError("stop_axis comes before start_axis");
  Shape shape = sub_shape(x.shape(), 0, first);
  shape.push_back(element_count(sub_shape(x.shape(), first, end)));
  return {b.reshape(x, joined(shape, sub_shape(x.shape(), end, x.rank())))};
}

/// An axis that is listed stays if it is not 1. Ranks are fixed, so one that may be 1 must be.
Values lower_squeeze(Builder& b, NodeView& node) {
  const Value x = node.input();
  const Integers listed = node.integers("axes", Integers{});
  Axes axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto is_this = [&](std::int64_t given) {
      return normalize_axis(given, x.rank()) == axis;
    };
    const Dim& size = x.dim(axis);
    const bool may_be_one = !provably_lt(1, size) && size != Dim(0);
    if (!may_be_one || (!listed.empty() && std::ranges::none_of(listed, is_this))) continue;
    if (listed.empty() && size != Dim(1)) {
      throw UserError("it lists no axes, so the rank of its result depends on {}", size)
          .with_hint("fix that size with --shape or --dim");
    }
    axes.push_back(axis);
  }
  return {b.squeeze(x, axes)};
}

Values lower_concat(Builder& b, NodeView& node) {
  const Values parts = node.inputs();
  return {b.concat(parts, node.axis({"AxisTensor", "axis"}, parts.front().rank(), 0))};
}

Values lower_stack(Builder& b, NodeView& node) {
  Values parts = node.inputs();
  const int rank = parts.front().rank();
  const int axis = node.axis("axis", rank + 1, 0);
  for (Value& part : parts) part = b.unsqueeze(expect_rank(part, rank, "an input"), {axis});
  return {b.concat(parts, axis)};
}

}  // namespace

OperatorTable shape_operators() {
  return {
      {"concat", "concat", lower_concat, "X AxisTensor"},
      {"flatten_contiguous_range", "flatten flatten_", lower_flatten},
      {"reshape reshape2", "reshape reshape_", lower_reshape, "X Shape"},
      {"shape", "shape", lower_shape<DType::i32>, "Input"},
      {"", "shape64", lower_shape<DType::i64>, "Input"},
      {"squeeze squeeze2", "squeeze squeeze_", lower_squeeze, "X axes"},
      {"stack", "stack", lower_stack, "X", "Y"},
      {"transpose transpose2", "transpose", lower_transpose},
  };
}

}  // namespace hardtack::paddle
