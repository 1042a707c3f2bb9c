// Gaussian elimination with partial pivoting: the determinant is the product of the pivots, and
// each exchange of rows changes its sign.
#include "ops/determinant.h"

#include "ops/arithmetic.h"
#include "ops/loops.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

/// The state is the matrices [count, n, n], and the product so far [count, 1, 1].
Iteration eliminate_column(Builder& b, Value index, const Values& state,
                           const Values& /*invariants*/) {
  const Value matrices = state[0];
  const Dim &count = matrices.dim(0), &n = matrices.dim(1);
  const Value at = b.unsqueeze(index, {0});
  const Value row = along_axis(b, b.iota(n), 1, 3);
  const Value zero = b.like(matrices, 0);

  const Value sizes = b.apply(ScalarOp::abs, {b.gather(matrices, at, 2)});
  const Value candidates = b.select(b.less(row, index), b.like(matrices, -1), sizes);
  const Value chosen = arg_extreme(b, ScalarOp::max, candidates, 1, false);
  const Value first_rows = b.mul(b.iota({count, 1}, 0), b.symbolic(n));
  const Value pivot_row =
      b.gather(b.reshape(matrices, {count * n, n}), b.add(first_rows, b.squeeze(chosen, {2})), 0);
  const Value pivot = b.gather(pivot_row, at, 2);

  // The pivot's row is not read again, so only half of the exchange is made.
  const Value exchanged = b.select(b.equal(row, chosen), b.gather(matrices, at, 1), matrices);
  const Value factors =
      b.select(b.equal(pivot, zero), zero, b.div(b.gather(exchanged, at, 2), pivot));
  const Value term = b.select(b.equal(chosen, index), pivot, b.apply(ScalarOp::neg, {pivot}));
  return {{}, {b.sub(exchanged, b.mul(factors, pivot_row)), b.mul(state[1], term)}, {}};
}

}  // namespace

Value determinant(Builder& b, Value x) {
  const int batch_rank = expect_min_rank(expect_float(x), 2, "the input").rank() - 2;
  const Shape batch = sub_shape(x.shape(), 0, batch_rank);
  const Dim count = element_count(batch);
  const Dim& n = x.dim(-1);
  b.require_equal(x.dim(-2), n, "the matrices are not square");
  const Values initial = {b.reshape(x, {count, n, n}), b.full(x.dtype(), {count, 1, 1}, 1)};
  return b.reshape(iterate(b, b.symbolic(n), {}, initial, {}, 0, eliminate_column)[1], batch);
}

}  // namespace hardtack
