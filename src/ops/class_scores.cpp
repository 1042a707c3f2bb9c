#include "ops/class_scores.h"

#include <numbers>

#include "ops/arithmetic.h"
#include "ops/loops.h"
#include "ops/matrices.h"
#include "ops/reductions.h"

namespace hardtack {
namespace {

constexpr std::int64_t most_sweeps = 100;

/// [rows, classes, classes]: the share of i in the pair of i and j, and 0 on the diagonal.
Value pair_shares(Builder& b, Value first_shares, std::int64_t classes) {
  std::vector<std::int64_t> pairs(classes * classes, 0);
  std::int64_t pair = 0;
  for (std::int64_t i = 0; i < classes; ++i) {
    for (std::int64_t j = i + 1; j < classes; ++j) {
      pairs[i * classes + j] = pairs[j * classes + i] = pair++;
    }
  }
  const Value table = b.constant(Tensor::from_integers(DType::i64, {classes, classes}, pairs));
  const Value share = b.gather(first_shares, table, 1);
  const Value i = b.iota(table.shape(), 0);
  const Value j = b.iota(table.shape(), 1);
  return b.select(b.less(i, j), share,
                  b.select(b.less(j, i), b.sub(b.like(share, 1), share), b.like(share, 0)));
}

/// p'Qp - Qp, which is 0 for the p that adds up to 1 and makes p'Qp least.
Value residuals(Builder& b, Value q, Value p) {
  const Value qp = b.squeeze(reduce_sum(b, b.mul(q, b.unsqueeze(p, {1})), {2}), {2});
  return b.sub(reduce_sum(b, b.mul(p, qp), {1}), qp);
}

/// Makes the residual of each class in turn 0.
Value sweep(Builder& b, Value q, Value diagonal, Value p) {
  const auto adjust = [](Builder& inner, Value index, const Values& state, const Values& given) {
    const Value old = state[0];
    const Value changes = inner.div(residuals(inner, given[0], old), given[1]);
    const Value change = inner.gather(changes, inner.unsqueeze(index, {0}), 1);
    const Value is_adjusted = inner.equal(inner.iota(old.dim(1)), index);
    const Value moved = inner.select(is_adjusted, inner.add(old, change), old);
    return Iteration{.state = {inner.div(moved, inner.add(change, inner.like(old, 1)))}};
  };
  return iterate(b, b.symbolic(p.dim(1)), {}, {p}, {q, diagonal}, 0, adjust)[0];
}

}  // namespace

Value softmax_of_nonzero(Builder& b, Value scores) {
  const Value zero = b.like(scores, 0);
  const Value counts = b.less(b.like(scores, 1e-7), b.apply(ScalarOp::abs, {scores}));
  const Value shifted = b.sub(scores, b.reduce(ScalarOp::max, scores, {1}));
  const Value weights = b.select(counts, b.apply(ScalarOp::exp, {shifted}), zero);
  return b.div(weights, reduce_sum(b, weights, {1}));
}

Value probit(Builder& b, Value p) {
  constexpr double a = 0.147;
  const Value one = b.like(p, 1);
  const Value x = b.sub(scale(b, p, 2), one);
  const Value logarithm = b.apply(ScalarOp::log, {b.mul(b.sub(one, x), b.add(one, x))});
  const Value v = b.add(b.like(p, 2 / (std::numbers::pi * a)), scale(b, logarithm, 0.5));
  const Value root = b.apply(ScalarOp::sqrt, {b.sub(square(b, v), scale(b, logarithm, 1 / a))});
  const Value size = b.apply(ScalarOp::sqrt, {b.sub(root, v)});
  return b.mul(scale(b, sign(b, x), std::numbers::sqrt2), size);
}

Value pairwise_wins(Builder& b, Value scores, std::int64_t classes) {
  const Value first_wins = b.cast(b.less(b.like(scores, 0), scores), scores.dtype());
  return b.squeeze(reduce_sum(b, pair_shares(b, first_wins, classes), {2}), {2});
}

Value couple_probabilities(Builder& b, Value pairwise, std::int64_t classes) {
  const Value shares = pair_shares(b, pairwise, classes);
  const Value losses = transpose_matrices(b, shares);
  const Value diagonal = reduce_sum(b, square(b, losses), {2});
  const Value is_diagonal = b.equal(b.iota({classes, classes}, 0), b.iota({classes, classes}, 1));
  const Value q = b.select(is_diagonal, diagonal, scale(b, b.mul(shares, losses), -1));

  const double even_share = 1 / static_cast<double>(classes);
  const auto improve = [&](Builder& inner, Value, const Values& state, const Values& given) {
    const Value p = state[0];
    const Value errors = inner.apply(ScalarOp::abs, {residuals(inner, given[0], p)});
    const Value is_open = inner.less_equal(inner.like(p, 0.005 * even_share),
                                           inner.reduce(ScalarOp::max, errors, {1}));
    // A row whose scores are NaN is never open, and must not look like an even split.
    const Value settled = inner.select(is_nan(inner, errors), errors, p);
    return Iteration{
        .more = inner.reduce(ScalarOp::bit_or, is_open, {0}),
        .state = {inner.select(is_open, sweep(inner, given[0], given[1], p), settled)}};
  };
  const Value even = b.full(pairwise.dtype(), {pairwise.dim(0), classes}, even_share);
  return iterate(b, b.symbolic(most_sweeps), {}, {even}, {q, b.squeeze(diagonal, {2})}, 0,
                 improve)[0];
}

}  // namespace hardtack
