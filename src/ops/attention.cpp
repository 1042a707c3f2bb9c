#include "ops/attention.h"

#include <cmath>

#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/loops.h"
#include "ops/matrices.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

Dim heads_per_group(Builder& b, const Dim& heads, const Dim& groups) {
  Dim size = floor_div(heads, groups);
  b.require_equal(size * groups, heads, "the heads cannot be shared evenly");
  return size;
}

/// Queries, and the factor that their products with the keys still need.
struct ScaledQueries {
  Value q;
  double factor;
};

ScaledQueries scale_queries(Builder& b, Value q, std::optional<double> scale) {
  if (scale) return {q, *scale};
  if (const auto depth = q.dim(-1).as_constant()) return {q, 1 / std::sqrt(*depth)};
  return {b.div(q, b.apply(ScalarOp::sqrt, {dim_as(b, q.dim(-1), q.dtype())})), 1};
}

void check_operands(Builder& b, Value q, Value k, Value v) {
  for (const Value operand : {q, k, v}) expect_rank(operand, 4, "a tensor of heads");
  b.require_equal(k.dim(1), v.dim(1), "keys and values differ in their number of heads");
}

}  // namespace

Value unpack_heads(Builder& b, Value x, std::int64_t heads) {
  expect_rank(x, 3, "a tensor of packed heads");
  if (heads < 1) throw UserError("there are {} heads, but there must be at least one", heads);
  const Dim depth = floor_div(x.dim(2), heads);
  b.require_equal(depth * heads, x.dim(2), "the last axis does not divide into heads");
  return b.move_axis(b.reshape(x, {x.dim(0), x.dim(1), heads, depth}), 2, 1);
}

Value pack_heads(Builder& b, Value x) {
  return b.reshape(b.move_axis(x, 1, 2), {x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

Value share_heads(Builder& b, Value x, const Dim& heads) {
  return repeat_each(b, x, 1, heads_per_group(b, heads, x.dim(1)));
}

Value weighted_attention(Builder& b, Value q, Value k, Value v, std::optional<double> scale,
                         const ScoreWeighting& weigh) {
  check_operands(b, q, k, v);
  const ScaledQueries queries = scale_queries(b, q, scale);
  const Value products = b.matmul(queries.q, transpose_matrices(b, share_heads(b, k, q.dim(1))));
  const Value weights = weigh(hardtack::scale(b, products, queries.factor));
  return b.matmul(weights, share_heads(b, v, q.dim(1)));
}

Value grouped_attention(Builder& b, Value q, Value k, Value v, Value bias,
                        std::optional<double> scale) {
  check_operands(b, q, k, v);
  const ScaledQueries queries = scale_queries(b, q, scale);
  const Dim& heads = q.dim(1);
  if (bias) bias = b.broadcast_to(bias, {q.dim(0), heads, q.dim(2), k.dim(2)});
  if (heads == k.dim(1)) return attention(b, queries.q, k, v, bias, queries.factor);

  // With an axis for the heads of a group, keys and values are broadcast and not copied.
  const Dim group = heads_per_group(b, heads, k.dim(1));
  const auto grouped = [&](Value x) {
    return b.reshape(x, {x.dim(0), k.dim(1), group, x.dim(2), x.dim(3)});
  };
  const Value y = attention(b, grouped(queries.q), b.unsqueeze(k, {2}), b.unsqueeze(v, {2}),
                            bias ? grouped(bias) : bias, queries.factor);
  return b.reshape(y, {y.dim(0), heads, y.dim(3), y.dim(4)});
}

Value rotate_pairs(Builder& b, Value x, Value cosines, Value sines, bool interleaved) {
  const int last = x.rank() - 1;
  const Dim pairs = cosines.dim(-1);
  b.require_equal(sines.dim(-1), pairs, "the sines and the cosines differ in number");
  b.require_at_most(2 * pairs, x.dim(last), "there are more angles than pairs to turn");
  const std::int64_t step = interleaved ? 2 : 1;
  const Value first = b.slice(x, last, 0, pairs, step);
  const Value second = b.slice(x, last, interleaved ? Dim(1) : pairs, pairs, step);
  cosines = b.broadcast_to(cosines, first.shape());
  sines = b.broadcast_to(sines, first.shape());
  Values parts = {b.sub(b.mul(cosines, first), b.mul(sines, second)),
                  b.add(b.mul(sines, first), b.mul(cosines, second))};
  if (interleaved) {
    for (Value& part : parts) part = b.unsqueeze(part, {last + 1});
    const Shape turned = joined(sub_shape(x.shape(), 0, last), {2 * pairs});
    parts = {b.reshape(b.concat(parts, last + 1), turned)};
  }
  parts.push_back(b.slice(x, last, 2 * pairs, x.dim(last) - 2 * pairs));
  return b.expect_shape(b.concat(parts, last), x.shape(), "the angles do not fit the input");
}

Values linear_attention(Builder& b, const LinearAttention& layer, bool keeps_history) {
  const Dim batch = layer.q.dim(0);
  const Dim time = layer.q.dim(2);
  const Dim depth = layer.q.dim(3);
  const Dim heads = layer.v.dim(1);
  const Dim width = layer.v.dim(3);
  const auto fitted = [&](Value x, const Dim& last) {
    return b.expect_shape(x, {batch, heads, time, last}, "an input does not fit the queries");
  };
  const ScaledQueries queries = scale_queries(b, layer.q, layer.scale);
  const Dim group = heads_per_group(b, layer.q.dim(1), heads);
  const Value q = b.move_axis(b.reshape(queries.q, {batch, heads, group, time, depth}), 3, 2);
  const Value kept = layer.decay ? b.apply(ScalarOp::exp, {layer.decay}) : b.like(q, 1);
  const Values series = {
      q,
      b.unsqueeze(fitted(layer.k, depth), {4}),
      b.unsqueeze(fitted(layer.v, width), {3}),
      b.unsqueeze(b.broadcast_to(kept, {batch, heads, time, depth}), {4}),
      b.unsqueeze(b.broadcast_to(layer.rate ? layer.rate : b.like(q, 1), {batch, heads, time, 1}),
                  {4}),
  };
  const Value initial = b.expect_shape(expect_rank(layer.memory, 4, "the state"),
                                       {batch, heads, depth, width}, "the state does not fit");

  const auto step = [&](Builder& inner, Value index, const Values& state, const Values& all) {
    const auto now = [&](int which) { return inner.gather(all[which], index, 2); };
    const Value key = now(1);
    Value written = now(2);
    Value memory = layer.decay ? inner.mul(state[0], now(3)) : state[0];
    if (layer.rate) {
      const Value recalled = inner.reduce(ScalarOp::add, inner.mul(memory, key), {2});
      written = inner.mul(now(4), inner.sub(written, recalled));
    }
    memory = inner.add(memory, inner.mul(key, written));
    Values rows = {inner.matmul(now(0), memory)};
    if (keeps_history) rows.push_back(memory);
    return Iteration{{}, {memory}, rows};
  };
  const Values looped =
      iterate(b, b.symbolic(time), {}, {initial}, series, keeps_history ? 2 : 1, step);

  const Value read = b.reshape(looped[1], {time, batch, layer.q.dim(1), width});
  Values results = {scale(b, b.move_axis(read, 0, 2), queries.factor), looped[0]};
  if (keeps_history) results.push_back(b.move_axis(looped[2], 0, 1));
  return results;
}

}  // namespace hardtack
