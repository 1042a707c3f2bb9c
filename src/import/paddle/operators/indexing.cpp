// Operators that pick some elements, or replace them.
#include "ops/indexing.h"

#include <algorithm>

#include "import/paddle/operators.h"
#include "import/paddle/operators/listed_tensor.h"
#include "ops/arithmetic.h"
#include "ops/matrices.h"
#include "ops/selection.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::paddle {
namespace {

Values lower_gather(Builder& b, NodeView& node) {
  node.ignore("overwrite");  // It is for the gradient.
  const Value x = node.input();
  Value indices = node.input("Index");
  if (indices.rank() == 2 && indices.dim(1) == Dim(1)) indices = b.squeeze(indices, {1});
  return {gather(b, x, indices, node.axis({"Axis", "axis", "dim"}, x.rank(), 0))};
}

Values lower_gather_nd(Builder& b, NodeView& node) {
  return {gather_nd(b, node.input(), node.input("Index"), 0)};
}

Values lower_take_along_axis(Builder& b, NodeView& node) {
  const Value x = node.input("Input");
  return {gather_elements(b, x, node.input("Index"), node.axis({"Axis", "axis"}, x.rank()))};
}

Values lower_embedding(Builder& b, NodeView& node) {
  // These say how the table is stored and updated in training.
  node.ignore({"sparse", "is_sparse", "remote_prefetch", "entry", "table_class"});
  const Value ids = node.input("Ids");
  const Value rows = gather(b, expect_rank(node.input("W"), 2, "the table"), ids, 0);
  const std::int64_t padding = node.integer("padding_idx", -1);
  if (padding == -1) return {rows};
  const Value is_padding = b.equal(b.cast(ids, DType::i64), b.symbolic(padding));
  return {b.select(b.unsqueeze(is_padding, {ids.rank()}), b.like(rows, 0), rows)};
}

Values lower_one_hot(Builder& b, NodeView& node) {
  const Value indices = b.cast(node.input(), DType::i64);
  const Dim depth = to_size(b, node.scalar({"depth_tensor", "depth"}, DType::i64), "depth");
  const Value is_natural = b.less_equal(b.symbolic(0), indices);
  if (!node.flag("allow_out_of_range")) {
    b.require_all(logical_and(b, is_natural, b.less(indices, b.symbolic(depth))),
                  "a class is out of range");
  }
  const Value is_on = b.equal(b.unsqueeze(indices, {indices.rank()}), b.iota(depth));
  return {b.cast(is_on, node.dtype("dtype", DType::f32))};
}

Values lower_triangle(Builder& b, NodeView& node) {
  const Value x = expect_min_rank(node.input(), 2, "the input");
  const Value edge = node.scalar("diagonal", DType::i64, 0);
  const Value diagonals = diagonal_numbers(b, x.dim(-2), x.dim(-1));
  const bool is_lower = node.flag("lower", node.type() == "tril");
  const Value is_kept = is_lower ? b.less_equal(diagonals, edge) : b.less_equal(edge, diagonals);
  return {b.select(is_kept, x, b.like(x, 0))};
}

Values lower_nonzero(Builder& b, NodeView& node) {
  return {transpose_matrices(b, nonzero(b, node.input("Condition")))};
}

Values lower_masked_select(Builder& b, NodeView& node) {
  const Value x = node.input();
  const Value mask = b.cast(node.input("Mask"), DType::boolean);
  const Shape shape = b.broadcast_shapes(x.shape(), mask.shape());
  const Value flags = flatten(b, b.broadcast_to(mask, shape));
  return {compress(b, flatten(b, b.broadcast_to(x, shape)), flags, 0)};
}

/// The part of `x` that a node's axes, starts, ends and steps mark out.
Value strided_part(Builder& b, NodeView& node, Value x) {
  node.ignore("infer_flags");
  const Axes axes = normalize_axes(node.integers("axes"), x.rank());
  const Values starts = node.integer_scalars({"StartsTensor", "StartsTensorList", "starts"});
  const Values ends = node.integer_scalars({"EndsTensor", "EndsTensorList", "ends"});
  const Integers steps =
      node.integers({"StridesTensor", "StridesTensorList", "StepsTensorList", "strides", "steps"},
                    Integers(axes.size(), 1));
  if (starts.size() != axes.size() || ends.size() != axes.size() || steps.size() != axes.size()) {
    throw UserError("there are {} starts, {} ends and {} steps for {} axes", starts.size(),
                    ends.size(), steps.size(), axes.size());
  }
  Axes dropped =
      normalize_axes(node.integers({"decrease_axis", "decrease_axes"}, Integers{}), x.rank());
  std::ranges::sort(dropped);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (steps[i] == 0) throw UserError("a step is 0");
    Value end = ends[i];
    const auto replace_end = [&](std::int64_t written, const Dim& meant) {
      end = b.select(b.equal(end, b.symbolic(written)), b.symbolic(meant), end);
    };
    // x[i] is saved as x[i:i + 1], also where i is -1, and Paddle 2 saves x[::-1] as x[:-1:-1].
    if (std::ranges::binary_search(dropped, axes[i])) replace_end(0, x.dim(axes[i]));
    if (steps[i] < 0 && node.is_legacy()) replace_end(-1, -max_offset);
    x = slice_between(b, x, axes[i], starts[i], end, steps[i]);
  }
  return b.squeeze(x, dropped);
}

Values lower_slice(Builder& b, NodeView& node) {
  return {strided_part(b, node, node.input("Input"))};
}

Value assigned_value(Builder& b, NodeView& node, DType dtype) {
  node.ignore({"dtype", "shape"});
  if (const Value given = node.optional_input("ValueTensor")) return b.cast(given, dtype);
  return listed_tensor(b, node, dtype);
}

/// x[starts:ends:steps] = value
Values lower_set_value(Builder& b, NodeView& node) {
  const Value x = node.input("Input");
  const Value places =
      strided_part(b, node, b.reshape(b.iota(element_count(x.shape())), x.shape()));
  Value value = assigned_value(b, node, x.dtype());
  if (value.rank() > places.rank())
    value = b.squeeze(value, axis_range(0, value.rank() - places.rank()));
  const Value updates = flatten(b, b.broadcast_to(value, places.shape()));
  const Value indices = b.unsqueeze(flatten(b, places), {1});
  return {b.reshape(scatter_nd(b, flatten(b, x), indices, updates, std::nullopt), x.shape())};
}

}  // namespace

OperatorTable indexing_operators() {
  return {
      {"gather index_select", "gather index_select", lower_gather, "X Index Axis"},
      {"gather_nd", "gather_nd", lower_gather_nd, "X Index"},
      {"lookup_table_v2", "embedding", lower_embedding, "Ids W"},
      {"masked_select", "masked_select", lower_masked_select, "X Mask", "Y"},
      {"one_hot_v2", "one_hot", lower_one_hot, "X depth_tensor"},
      {"set_value", "set_value set_value_", lower_set_value, "Input starts ends steps"},
      {"", "set_value_with_tensor set_value_with_tensor_", lower_set_value,
       "Input ValueTensor starts ends steps"},
      {"slice", "slice", lower_slice, "Input StartsTensor EndsTensor"},
      {"strided_slice", "strided_slice", lower_slice, "Input starts ends strides"},
      {"take_along_axis", "take_along_axis", lower_take_along_axis, "Input Index", "Result"},
      {"tril_triu", "tril triu", lower_triangle},
      {"where_index", "nonzero", lower_nonzero, "Condition"},
  };
}

}  // namespace hardtack::paddle
