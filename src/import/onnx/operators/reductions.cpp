#include "ops/reductions.h"

#include <algorithm>

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

using Reduction = Value (*)(Builder& b, Value x, const Axes& axes);

/// The axes are an input from the opset `input_since` on.
template <Reduction reduction, int input_since = 18>
Values reduce(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const Integers listed = node.attribute_or_input("axes", 1, input_since).value_or(Integers{});
  Axes axes = normalize_axes(listed, x.rank());
  std::sort(axes.begin(), axes.end());
  // With nothing to reduce, the steps before and after the reduction are still taken.
  if (!node.flag("noop_with_empty_axes") && axes.empty()) axes = axis_range(0, x.rank());
  const Value reduced = reduction(b, x, axes);
  return {node.flag("keepdims", true) ? reduced : b.squeeze(reduced, axes)};
}

template <ScalarOp which>
Value extreme(Builder& b, Value x, const Axes& axes) {
  return reduce_extreme(b, which, x, axes);
}

template <int p>
Value norm(Builder& b, Value x, const Axes& axes) {
  return reduce_norm(b, x, axes, p);
}

/// Lets a reduction of floats take integers.
template <Reduction reduction>
Value in_floats(Builder& b, Value x, const Axes& axes) {
  return b.cast(reduction(b, is_float(x.dtype()) ? x : b.cast(x, DType::f64), axes), x.dtype());
}

Value product(Builder& b, Value x, const Axes& axes) { return b.reduce(ScalarOp::mul, x, axes); }

Value sum_of_squares(Builder& b, Value x, const Axes& axes) {
  return reduce_sum(b, square(b, x), axes);
}

Value log_of_sum(Builder& b, Value x, const Axes& axes) {
  return b.apply(ScalarOp::log, {reduce_sum(b, x, axes)});
}

template <ScalarOp which>
Values position_of(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const int axis = node.axis(x.rank(), 0);
  const Value position = arg_extreme(b, which, x, axis, node.flag("select_last_index"));
  return {node.flag("keepdims", true) ? position : b.squeeze(position, {axis})};
}

template <ScalarOp combine>
Values cumulative(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const Integers axes = node.constant_integers(1);
  if (axes.size() != 1) throw UserError("there are {} axes, but there must be one", axes.size());
  return {accumulate(b, combine, x, normalize_axis(axes[0], x.rank()), node.flag("exclusive"),
                     node.flag("reverse"))};
}

Values lower_log_cum_sum_exp(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  return {accumulate_log_sum_exp(b, x, node.axis(x.rank(), 0))};
}

}  // namespace

OperatorTable reduction_operators() {
  return {
      {"ArgMax", position_of<ScalarOp::max>},
      {"ArgMin", position_of<ScalarOp::min>},
      {"CumProd", cumulative<ScalarOp::mul>},
      {"CumSum", cumulative<ScalarOp::add>},
      {"LogCumSumExp", lower_log_cum_sum_exp},
      {"ReduceL1", reduce<norm<1>>},
      {"ReduceL2", reduce<norm<2>>},
      {"ReduceLogSum", reduce<in_floats<log_of_sum>>},
      {"ReduceLogSumExp", reduce<in_floats<reduce_log_sum_exp>>},
      {"ReduceMax", reduce<extreme<ScalarOp::max>>},
      {"ReduceMean", reduce<reduce_mean>},
      {"ReduceMin", reduce<extreme<ScalarOp::min>>},
      {"ReduceProd", reduce<product>},
      {"ReduceSum", reduce<reduce_sum, 13>},
      {"ReduceSumSquare", reduce<sum_of_squares>},
  };
}

}  // namespace hardtack::onnx
