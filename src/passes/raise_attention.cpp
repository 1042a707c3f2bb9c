#include "passes/raise_attention.h"

#include <cmath>

#include "ops/composites.h"
#include "passes/match.h"

namespace hardtack {
namespace {

/// scale * q * transposed_k + bias. Each part may still have to be broadcast.
struct Scores {
  Value q;
  Value transposed_k;
  Value bias;
  double scale = 1;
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
  return Scores{q.value, k.value, {}, scale};
}

std::optional<Scores> match_scores(Match& m, Value value) {
  if (!is_result_of(without_broadcast(value), ScalarOp::add)) return match_product(m, value);
  const Value sum = m.through_broadcast(value);
  m.take(sum);
  for (const int side : {0, 1}) {
    Match attempt = m;
    if (std::optional<Scores> scores = match_product(attempt, sum.operand(side))) {
      scores->bias = sum.operand(1 - side);
      m = attempt;
      return scores;
    }
  }
  return std::nullopt;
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

bool is_softmax_of_rows(Value value) {
  const auto* composite = value.as<op::Composite>();
  return composite && composite->name == composite_name::softmax &&
         composite->attributes.at("axes") == op::Attribute(Extents{value.rank() - 1});
}

Value raise_at(Rewriter& r, const Node& root) {
  if (!root.as<op::MatMul>()) return {};
  const TensorType& type = root.results[0];
  const Value weights = root.operands[0];
  const Value v = root.operands[1];
  if (weights.dtype() != type.dtype || v.dtype() != type.dtype) return {};

  Match m(r, root);
  Value p = m.through_broadcast(weights);
  const Value unguarded = match_nan_to_zero(m, p);
  if (unguarded) p = unguarded;
  if (!is_softmax_of_rows(p) || p.dim(-1) != weights.dim(-1)) return {};
  m.take(p);
  const std::optional<Scores> scores = match_scores(m, p.operand(0));
  if (!scores || !m.commit()) return {};

  Builder& b = r.builder();
  const int last = type.rank() - 1;
  // The guards of the broadcasts that were matched cover these.
  const auto stretched = [&](Value old, const Dim& rows, const Dim& columns) {
    TensorType matrices = type;
    matrices.shape[last - 1] = rows;
    matrices.shape[last] = columns;
    return b.add_value(op::Broadcast{}, {r[old]}, std::move(matrices));
  };
  const Dim& queries = weights.dim(-2);
  const Dim& keys = weights.dim(-1);
  const Dim& depth = scores->q.dim(-1);
  const Value q = stretched(scores->q, queries, depth);
  const Value k = b.move_axis(stretched(scores->transposed_k, depth, keys), last, last - 1);
  const Value bias = scores->bias ? stretched(scores->bias, queries, keys) : Value{};
  const Value attended = attention(b, q, k, r[v], bias, scores->scale);
  return unguarded ? replace_nan_rows(b, attended, r[v]) : attended;
}

}  // namespace

Graph raise_attention(const Graph& graph) { return rewrite_values(graph, raise_at); }

}  // namespace hardtack
