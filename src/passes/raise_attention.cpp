#include "passes/raise_attention.h"

#include <algorithm>
#include <cmath>

#include "ops/composites.h"
#include "passes/match.h"

namespace hardtack {
namespace {

/// How many nodes may lie between the first matmul and the softmax. It bounds the search.
constexpr int max_steps = 8;
/// A mask that fills with less than this can be part of the bias, since it absorbs any finite
/// score.
constexpr double absorbing_fill = -1e30;

/// A node on the way from the first matmul to the second, and which of its operands is that way.
struct Step {
  Value result;
  int scores = 0;
};

/// scale * q * transposed_k, each of which may still have to be broadcast, and then the steps.
struct Scores {
  Value q;
  Value transposed_k;
  double scale = 1;
  Shape shape;
  std::vector<Step> steps;
};

std::optional<Scores> match_product(Match& m, Value value) {
  const Scaled scaled = m.scaled(value);
  const Value product = m.through_broadcast(scaled.value);
  if (!product.as<op::MatMul>()) return std::nullopt;
  for (const Value operand : product.node->operands) {
    if (operand.dtype() != product.dtype()) return std::nullopt;
  }
  m.take(product);
  const Scaled q = m.scaled(product.operand(0));
  const Scaled k = m.scaled(product.operand(1));
  const double scale = scaled.factor * q.factor * k.factor;
  const Dim& depth = product.operand(0).dim(-1);
  if (q.value.dim(-1) != depth || k.value.dim(-2) != depth) return std::nullopt;
  if (!std::isnormal(static_cast<float>(scale))) return std::nullopt;
  return Scores{q.value, k.value, scale, value.shape(), {}};
}

/// Whether it is a reshape of a batch of matrices, as from [n * heads, ...] to [n, heads, ...].
bool regroups_batch(Value value) {
  if (!value.as<op::Reshape>()) return false;
  const Value x = value.operand(0);
  return x.rank() >= 2 && value.rank() >= 2 && x.dim(-2) == value.dim(-2) &&
         x.dim(-1) == value.dim(-1);
}

/// The operands through which scores may reach `value`, if it is a step.
std::vector<int> ways_into(Value value) {
  if (value.as<op::Broadcast>() || regroups_batch(value)) return {0};
  if (is_result_of(value, ScalarOp::add)) return {0, 1};
  if (!is_result_of(value, ScalarOp::select) || value.dtype() != DType::f32) return {};
  for (const int way : {1, 2}) {
    if (known_splat(value.operand(3 - way)).value_or(0) < absorbing_fill) return {way};
  }
  return {};
}

std::optional<Scores> match_scores(Match& m, Value value, int steps_left = max_steps) {
  Match attempt = m;
  if (std::optional<Scores> scores = match_product(attempt, value)) {
    m = attempt;
    return scores;
  }
  if (steps_left == 0) return std::nullopt;
  for (const int way : ways_into(value)) {
    if (std::optional<Scores> scores = match_scores(m, value.operand(way), steps_left - 1)) {
      m.take(value);
      scores->steps.push_back({value, way});
      return scores;
    }
  }
  return std::nullopt;
}

/// The operands of attention in the new graph, for scores of some shape.
struct Operands {
  Value q;
  Value transposed_k;
  Value bias;

  /// Makes them fit scores of another shape. The guards of the views that were matched cover these.
  void view_as(Builder& b, const Op& view, const Shape& scores) {
    const auto matrices = [&](Value x, Dim rows, Dim columns) {
      Shape shape = scores;
      shape[shape.size() - 2] = std::move(rows);
      shape.back() = std::move(columns);
      return b.add_value(view, {x}, {x.dtype(), std::move(shape)});
    };
    const Dim& queries = scores[scores.size() - 2];
    q = matrices(q, queries, q.dim(-1));
    transposed_k = matrices(transposed_k, q.dim(-1), scores.back());
    if (bias) bias = matrices(bias, queries, scores.back());
  }
};

/// Does to the operands what the steps do to their product.
Operands follow_steps(Rewriter& r, const Scores& scores) {
  Builder& b = r.builder();
  Operands operands{r[scores.q], r[scores.transposed_k], {}};
  operands.view_as(b, op::Broadcast{}, scores.shape);
  Value& bias = operands.bias;
  for (const auto& [result, way] : scores.steps) {
    if (is_view(*result.node)) {
      operands.view_as(b, result.node->op, result.shape());
    } else if (is_result_of(result, ScalarOp::add)) {
      const Value added = r[result.operand(1 - way)];
      bias = bias ? b.add(bias, added) : added;
    } else {
      Values choices = r[result.node->operands];
      choices[way] = bias ? bias : b.scalar(result.dtype(), 0);
      bias = b.apply(ScalarOp::select, std::move(choices));
    }
  }
  return operands;
}

/// The `p` of select(is_nan(p), 0, p), by which PyTorch zeroes a row whose keys are all masked.
Value match_nan_to_zero(Match& m, Value value) {
  if (!is_result_of(value, ScalarOp::select)) return {};
  Match attempt = m;
  attempt.take(value);
  const Value negated = attempt.unary(value.operand(0), ScalarOp::bit_not);
  const auto [left, right] = attempt.binary(negated ? negated : value.operand(0), ScalarOp::equal);
  const Value p = value.operand(negated ? 2 : 1);
  if (left != p || right != p || known_splat(value.operand(negated ? 1 : 2)) != 0.0) return {};
  m = attempt;
  return p;
}

/// Softmax makes a whole row NaN or none of it. A row of zeros would have given the sum of 0 * v,
/// which is also right for an output that is NaN because v is not finite.
Value replace_nan_rows(Builder& b, Value attended, Value v) {
  const Value zeroed = b.reduce(ScalarOp::add, b.mul(v, b.like(v, 0)), {v.rank() - 2});
  return b.select(b.equal(attended, attended), attended, zeroed);
}

/// The same as one composite, with the attribute "zeroes_nan_rows". A kernel then need not pass
/// over all of v again.
Value with_nan_rows_zeroed(Builder& b, Value attended, Value v, double scale) {
  if (!attended.as<op::Composite>()) return replace_nan_rows(b, attended, v);
  const auto body = [scale](Builder& inner, const Values& x) -> Values {
    const Value plain = attention(inner, x[0], x[1], x[2], x.size() > 3 ? x[3] : Value{}, scale);
    return {replace_nan_rows(inner, plain, x[2])};
  };
  return b.composite(std::string(composite_name::attention),
                     {{"scale", scale}, {"zeroes_nan_rows", std::int64_t{1}}},
                     attended.node->operands, body)[0];
}

/// Attention with the attribute "mask_limit": a bias below that is the score itself, so a mask
/// hides a NaN or an infinity too.
Value masked_attention(Builder& b, const Values& operands, double scale) {
  const auto body = [scale](Builder& inner, const Values& x) -> Values {
    const Value bias = x[3];
    const int last = bias.rank() - 1;
    const Value product = inner.matmul(x[0], inner.move_axis(x[1], last, last - 1));
    const Value open = inner.add(inner.mul(product, inner.like(product, scale)), bias);
    const Value is_masked = inner.less(bias, inner.like(bias, absorbing_fill));
    return {inner.matmul(softmax(inner, inner.select(is_masked, bias, open), {last}), x[2])};
  };
  return b.composite(std::string(composite_name::attention),
                     {{"mask_limit", absorbing_fill}, {"scale", scale}}, operands, body)[0];
}

bool is_softmax_of_rows(Value value) {
  return is_composite(*value.node, composite_name::softmax) &&
         attribute_of<Extents>(*value.node, "axes") == Extents{value.rank() - 1};
}

Value raise_at(Rewriter& r, const Node& root) {
  if (!root.as<op::MatMul>()) return {};
  const TensorType& type = root.results[0];
  const Value weights = root.operands[0];
  const Value v = root.operands[1];
  if (weights.dtype() != type.dtype || v.dtype() != type.dtype) return {};

  Match m(r, root);
  Value p = weights;
  std::vector<Step> views;
  while (regroups_batch(p) || (p.as<op::Broadcast>() && p.dim(-1) == p.operand(0).dim(-1))) {
    m.take(p);
    views.push_back({p});
    p = p.operand(0);
  }
  const Value unguarded = match_nan_to_zero(m, p);
  if (unguarded) p = unguarded;
  if (!is_softmax_of_rows(p)) return {};
  m.take(p);
  std::optional<Scores> scores = match_scores(m, p.operand(0));
  if (!scores) return {};
  const auto masks = [](const Step& step) { return is_result_of(step.result, ScalarOp::select); };
  const bool is_masked = std::ranges::any_of(scores->steps, masks);
  if ((unguarded && is_masked) || !m.commit()) return {};  // No composite does both.
  scores->steps.insert(scores->steps.end(), views.rbegin(), views.rend());

  Builder& b = r.builder();
  const auto [q, transposed_k, bias] = follow_steps(r, *scores);
  const Value k = b.move_axis(transposed_k, type.rank() - 1, type.rank() - 2);
  if (is_masked) return masked_attention(b, {q, k, r[v], bias}, scores->scale);
  const Value attended = attention(b, q, k, r[v], bias, scores->scale);
  return unguarded ? with_nan_rows_zeroed(b, attended, r[v], scores->scale) : attended;
}

}  // namespace

Graph raise_attention(const Graph& graph) { return rewrite_values(graph, raise_at); }

}  // namespace hardtack
