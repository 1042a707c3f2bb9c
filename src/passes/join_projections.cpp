#include "passes/join_projections.h"

#include <algorithm>

#include "ops/composites.h"
#include "passes/match.h"

namespace hardtack {
namespace {

/// views(x * weights + bias), in the old graph.
struct Projection {
  Value x;
  Value weights;
  Value bias;    ///< May be empty.
  Values views;  ///< The last first.
};

/// Whether it is a constant, of which only the last `axes` axes are longer than 1.
bool is_parameter(const Rewriter& r, Value value, int axes) {
  return r.is_constant(value) && value.dtype() == DType::f32 &&
         std::all_of(value.shape().begin(), value.shape().end() - axes,
                     [](const Dim& size) { return size == 1; });
}

std::optional<Projection> match_projection(const Rewriter& r, Match& m, Value value) {
  Projection found;
  for (; is_view(*value.node); value = value.operand(0)) {
    m.take(value);
    found.views.push_back(value);
  }
  if (is_result_of(value, ScalarOp::add) && value.rank() >= 2) {
    m.take(value);
    const int side = value.operand(0).as<op::MatMul>() ? 0 : 1;
    found.bias = without_broadcast(value.operand(1 - side));
    if (!is_parameter(r, found.bias, 1) || found.bias.dim(-1) != value.dim(-1)) return std::nullopt;
    value = value.operand(side);
  }
  if (!value.as<op::MatMul>()) return std::nullopt;
  m.take(value);
  found.x = value.operand(0);
  found.weights = without_broadcast(value.operand(1));
  const bool is_dense = found.x.dtype() == DType::f32 && is_parameter(r, found.weights, 2) &&
                        found.weights.dim(-2) == found.x.dim(-1) &&
                        found.weights.dim(-1) == value.dim(-1);
  return is_dense ? std::optional(found) : std::nullopt;
}

/// The results of all, side by side.
Value project_together(Rewriter& r, const std::vector<Projection>& projections) {
  Builder& b = r.builder();
  const Value x = r[projections[0].x];
  const int last = x.rank() - 1;
  Values weights;
  Values biases;
  for (const Projection& each : projections) {
    const Dim& columns = each.weights.dim(-1);
    weights.push_back(r[each.weights]);
    // Adding -0.0 changes nothing.
    biases.push_back(each.bias ? b.reshape(r[each.bias], {columns})
                               : b.full(DType::f32, {columns}, -0.0));
  }
  const Value product = b.matmul(x, b.concat(weights, last));
  return b.add(product, b.concat(biases, 0));
}

Value join_at(Rewriter& r, const Node& node) {
  if (!is_composite(node, composite_name::attention)) return {};
  Match m(r, node);
  std::vector<Projection> projections;
  for (int i = 0; i < 3; ++i) {
    std::optional<Projection> found = match_projection(r, m, node.operands[i]);
    if (!found || (i > 0 && found->x != projections[0].x)) return {};
    projections.push_back(std::move(*found));
  }
  Builder& b = r.builder();
  const Origin origin = b.origin();
  b.set_origin({});
  if (!m.commit()) return {};

  const Value joined = project_together(r, projections);
  Values operands = r[node.operands];
  Dim start = 0;
  for (int i = 0; i < 3; ++i) {
    const Projection& each = projections[i];
    operands[i] = b.slice(joined, joined.rank() - 1, start, each.weights.dim(-1));
    start += each.weights.dim(-1);
    for (auto view = each.views.rbegin(); view != each.views.rend(); ++view)
      operands[i] = b.add_value(view->node->op, {operands[i]}, view->type());
  }
  b.set_origin(origin);
  return b.add_value(node.op, operands, node.results[0]);
}

}  // namespace

Graph join_projections(const Graph& graph) { return rewrite_values(graph, join_at); }

}  // namespace hardtack
