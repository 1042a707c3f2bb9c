#include "ops/reductions.h"

#include <limits>

#include "ops/arithmetic.h"
#include "ops/loops.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {

Value reduce_sum(Builder& b, Value x, const Axes& axes) { return b.reduce(ScalarOp::add, x, axes); }

Value reduce_extreme(Builder& b, ScalarOp extreme, Value x, const Axes& axes) {
  if (x.dtype() != DType::boolean) return b.reduce(extreme, x, axes);
  return b.reduce(extreme == ScalarOp::max ? ScalarOp::bit_or : ScalarOp::bit_and, x, axes);
}

Value reduce_mean(Builder& b, Value x, const Axes& axes) {
  Dim count = 1;
  for (const int axis : axes) count *= x.dim(axis);
  // The sum of narrow integers may overflow where their mean does not.
  const DType wide = is_integer(x.dtype()) && size_of(x.dtype()) < 8 ? DType::i64 : x.dtype();
  return b.cast(b.div(reduce_sum(b, b.cast(x, wide), axes), dim_as(b, count, wide)), x.dtype());
}

Value norm_terms(Builder& b, Value x, std::int64_t p) {
  if (p < 1) throw UserError("p is {}, but must be positive", p);
  if (p == 2) return square(b, x);
  const Value size = b.apply(ScalarOp::abs, {x});
  return p == 1 ? size : power(b, size, b.like(x, static_cast<double>(p)));
}

Value norm_root(Builder& b, Value sum, std::int64_t p) {
  if (p == 1) return sum;
  if (p == 2) return b.apply(ScalarOp::sqrt, {sum});
  return power(b, sum, b.like(expect_float(sum), 1 / static_cast<double>(p)));
}

Value reduce_norm(Builder& b, Value x, const Axes& axes, std::int64_t p) {
  const Value real = is_float(x.dtype()) || p == 1 ? x : b.cast(x, DType::f64);
  return b.cast(norm_root(b, reduce_sum(b, norm_terms(b, real, p), axes), p), x.dtype());
}

Value reduce_log_sum_exp(Builder& b, Value x, const Axes& axes) {
  // Shifting by the maximum keeps exp() finite. An infinite shift would give NaN.
  const Value largest = b.reduce(ScalarOp::max, x, axes);
  const Value is_finite =
      b.less(b.apply(ScalarOp::abs, {largest}), b.like(x, std::numeric_limits<double>::infinity()));
  const Value shift = b.select(is_finite, largest, b.like(x, 0));
  const Value sum = reduce_sum(b, b.apply(ScalarOp::exp, {b.sub(x, shift)}), axes);
  return b.add(b.apply(ScalarOp::log, {sum}), shift);
}

Value arg_extreme(Builder& b, ScalarOp extreme, Value x, int axis, bool last) {
  const Dim& size = x.dim(axis);
  Shape result = x.shape();
  result[axis] = 1;
  b.require_at_most(min(element_count(result), 1), size, "an empty axis has no extreme");
  Value is_extreme = b.equal(x, b.reduce(extreme, x, {axis}));
  if (is_float(x.dtype())) is_extreme = b.apply(ScalarOp::bit_or, {is_extreme, is_nan(b, x)});
  const Value candidates =
      b.select(is_extreme, b.iota(x.shape(), axis), b.symbolic(last ? Dim(0) : size));
  return b.reduce(last ? ScalarOp::max : ScalarOp::min, candidates, {axis});
}

Value accumulate(Builder& b, ScalarOp combine, Value x, int axis, bool exclusive, bool backwards) {
  if (backwards) x = reverse(b, x, axis);
  if (exclusive) {
    const std::vector<Dim> none(x.rank(), 0);
    std::vector<Dim> before = none;
    before[axis] = 1;
    const Value start = b.constant(identity_of(combine, x.dtype()));
    x = b.slice(b.pad(x, before, none, start), axis, 0, x.dim(axis));
  }
  x = b.prefix_scan(combine, x, axis);
  return backwards ? reverse(b, x, axis) : x;
}

Value accumulate_log_sum_exp(Builder& b, Value x, int axis) {
  const Value series = b.move_axis(x, axis, 0);
  const auto step = [&](Builder& inner, Value index, const Values& state, const Values& all) {
    const Value next = inner.cast(inner.gather(all[0], index, 0), DType::f64);
    const Value larger = inner.max(state[0], next);
    // Equal infinities have no difference.
    const Value gap = inner.select(inner.equal(state[0], next), inner.like(next, 0),
                                   inner.sub(inner.min(state[0], next), larger));
    const Value sum =
        inner.add(larger, inner.apply(ScalarOp::log1p, {inner.apply(ScalarOp::exp, {gap})}));
    return Iteration{{}, {sum}, {inner.cast(sum, x.dtype())}};
  };
  const Value empty_sum = b.full(DType::f64, sub_shape(series.shape(), 1, x.rank()),
                                 -std::numeric_limits<double>::infinity());
  const Value sums = iterate(b, b.symbolic(x.dim(axis)), {}, {empty_sum}, {series}, 1, step)[1];
  return b.move_axis(b.reshape(sums, series.shape()), 0, axis);
}

}  // namespace hardtack
