#include "ops/reductions.h"

#include <algorithm>
#include <cmath>

#include "import/paddle/operators.h"
#include "ops/arithmetic.h"
#include "ops/ordering.h"
#include "ops/selection.h"
#include "ops/shapes.h"

namespace hardtack::paddle {
namespace {

Value drop_unless_kept(Builder& b, NodeView& node, Value reduced, const Axes& axes) {
  return node.flag({"keep_dim", "keepdim", "keepdims"}) ? reduced : b.squeeze(reduced, axes);
}

/// To list no axes is to list them all.
Axes reduced_axes(NodeView& node, int rank) {
  const Integers listed = node.integers({"dim", "axis"}, Integers{});
  if (node.flag("reduce_all") || listed.empty() || rank == 0) return axis_range(0, rank);
  Axes axes = normalize_axes(listed, rank);
  std::ranges::sort(axes);
  return axes;
}

/// Bools and 32-bit integers are added up in 64 bits.
DType sum_type(DType given) {
  return given == DType::boolean || given == DType::i32 ? DType::i64 : given;
}

template <Value (*reduce)(Builder&, Value, const Axes&)>
Values lower_reduction(Builder& b, NodeView& node) {
  node.ignore("in_dtype");
  const DType given = node.input().dtype();
  const DType dtype =
      node.dtype({"out_dtype", "dtype"}, reduce == reduce_sum ? sum_type(given) : given);
  const Value x = b.cast(node.input(), dtype);
  const Axes axes = reduced_axes(node, x.rank());
  return {drop_unless_kept(b, node, reduce(b, x, axes), axes)};
}

template <ScalarOp which>
Value extreme(Builder& b, Value x, const Axes& axes) {
  return reduce_extreme(b, which, x, axes);
}

template <ScalarOp combine>
Value truth(Builder& b, Value x, const Axes& axes) {
  return b.reduce(combine, b.cast(x, DType::boolean), axes);
}

Value product(Builder& b, Value x, const Axes& axes) { return b.reduce(ScalarOp::mul, x, axes); }

Value norm(Builder& b, Value x, const Axes& axes, double order) {
  if (order == 1 || order == 2) return reduce_norm(b, x, axes, static_cast<std::int64_t>(order));
  if (order == 0) return reduce_sum(b, b.cast(b.cast(x, DType::boolean), x.dtype()), axes);
  const Value sizes = b.apply(ScalarOp::abs, {x});
  if (std::isinf(order)) {
    return reduce_extreme(b, order > 0 ? ScalarOp::max : ScalarOp::min, sizes, axes);
  }
  return power(b, reduce_sum(b, power(b, sizes, b.like(x, order)), axes), b.like(x, 1 / order));
}

Values lower_p_norm(Builder& b, NodeView& node) {
  node.ignore({"axis", "epsilon"});  // Only the gradient has an epsilon.
  const Value x = expect_float(node.input());
  const Axes axes =
      node.flag("asvector") ? axis_range(0, x.rank()) : Axes{node.axis("axis", x.rank(), -1)};
  return {drop_unless_kept(b, node, norm(b, x, axes, node.real("porder", 2)), axes)};
}

template <ScalarOp which>
Values lower_arg_extreme(Builder& b, NodeView& node) {
  node.ignore("axis");
  const Value x = node.input();
  const DType dtype = node.dtype("dtype", DType::i64);
  if (node.flag("flatten") || x.rank() == 0) {
    const Value place =
        b.reshape(arg_extreme(b, which, flatten(b, x), 0, false), Shape(x.rank(), 1));
    return {drop_unless_kept(b, node, b.cast(place, dtype), axis_range(0, x.rank()))};
  }
  const int axis = node.axis("axis", x.rank());
  return {drop_unless_kept(b, node, b.cast(arg_extreme(b, which, x, axis, false), dtype), {axis})};
}

Values lower_cumsum(Builder& b, NodeView& node) {
  const Value x = node.flag("flatten") ? flatten(b, node.input()) : node.input();
  const int axis = node.axis("axis", x.rank(), -1);
  return {accumulate(b, ScalarOp::add, x, axis, node.flag("exclusive"), node.flag("reverse"))};
}

Values lower_top_k(Builder& b, NodeView& node) {
  node.ignore("sorted");
  const Value x = node.input();
  const Dim k = to_size(b, node.scalar({"K", "k"}, DType::i64, 1), "k");
  const TopK best = top_k(b, x, k, node.axis("axis", x.rank(), -1), node.flag("largest", true));
  return {best.values, best.indices};
}

Values lower_argsort(Builder& b, NodeView& node) {
  node.ignore("stable");
  const Value x = node.input();
  const int axis = node.axis("axis", x.rank(), -1);
  const TopK all = top_k(b, x, x.dim(axis), axis, node.flag("descending"));
  return {all.values, all.indices};
}

}  // namespace

OperatorTable reduction_operators() {
  return {
      {"arg_max", "argmax", lower_arg_extreme<ScalarOp::max>, "X axis"},
      {"arg_min", "argmin", lower_arg_extreme<ScalarOp::min>, "X axis"},
      {"argsort", "argsort", lower_argsort, "X", "Out Indices"},
      {"cumsum", "cumsum", lower_cumsum, "X axis"},
      {"logsumexp", "logsumexp", lower_reduction<reduce_log_sum_exp>},
      {"p_norm", "p_norm", lower_p_norm},
      {"reduce_all", "all", lower_reduction<truth<ScalarOp::bit_and>>},
      {"reduce_any", "any", lower_reduction<truth<ScalarOp::bit_or>>},
      {"reduce_max", "max", lower_reduction<extreme<ScalarOp::max>>, "X axis"},
      {"reduce_mean", "mean", lower_reduction<reduce_mean>, "X axis"},
      {"reduce_min", "min", lower_reduction<extreme<ScalarOp::min>>, "X axis"},
      {"reduce_prod", "prod", lower_reduction<product>, "X axis"},
      {"reduce_sum", "sum", lower_reduction<reduce_sum>, "X axis"},
      {"top_k_v2", "topk", lower_top_k, "X K", "Out Indices"},
  };
}

}  // namespace hardtack::paddle
