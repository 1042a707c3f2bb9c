#include "passes/split_group_norm.h"

#include "ops/composites.h"
#include "ops/shapes.h"
#include "passes/match.h"

namespace hardtack {
namespace {

/// The sum over each group of `x` [n, channels, space...], for each channel of that group.
Value group_sums(Builder& b, Value x, const Dim& groups) {
  const Value sums = b.reduce(ScalarOp::add, x, axis_range(2, x.rank()));
  // Each channel adds up its group anew, which keeps fusion from pulling `sums` into that loop.
  const Dim channels = floor_div(x.dim(1), groups);
  const Value grouped = b.broadcast_to(b.reshape(sums, {x.dim(0), groups, 1, channels}),
                                       {x.dim(0), groups, channels, channels});
  return b.reshape(b.reduce(ScalarOp::add, grouped, {3}), sums.shape());
}

Value normalize_by_channel(Builder& b, Value x, const Dim& groups, const Dim& members,
                           double epsilon) {
  const Value count = b.cast(b.symbolic(members), x.dtype());
  const Value centred = b.sub(x, b.div(group_sums(b, x, groups), count));
  const Value variance = b.div(group_sums(b, b.mul(centred, centred), groups), count);
  return b.div(centred, b.apply(ScalarOp::sqrt, {b.add(variance, b.like(x, epsilon))}));
}

Value split_axes(Rewriter& r, const Node& root, const std::function<bool(const Node&)>& keeps) {
  if (!root.as<op::Reshape>()) return {};
  Match m(r, root);
  // It is exported as an instance norm with a bias of zeros.
  const auto [unbiased, bias] = m.plus_constant(root.operands[0]);
  const Value normal = unbiased ? unbiased : root.operands[0];
  if (bias != 0 || !is_composite(*normal.node, composite_name::normalize)) return {};
  if (normal.rank() != 3 || attribute_of<Extents>(*normal.node, "axes") != Extents{2}) return {};
  m.take(normal);

  const Value joined = normal.operand(0);
  if (!joined.as<op::Reshape>()) return {};
  const Value x = joined.operand(0);
  if (x.type() != root.results[0] || x.rank() < 3 || x.rank() == max_rank) return {};
  const Dim& groups = joined.dim(1);
  const Dim channels = floor_div(x.dim(1), groups);
  if (joined.dim(0) != x.dim(0) || channels * groups != x.dim(1) || !m.commit()) return {};

  Builder& b = r.builder();
  const double epsilon = attribute_of<double>(*normal.node, "epsilon");
  if (!keeps || !keeps(*normal.node))
    return normalize_by_channel(b, r[x], groups, joined.dim(2), epsilon);

  Shape split = x.shape();
  split[1] = channels;
  split.insert(split.begin() + 1, groups);
  const Axes axes = axis_range(2, x.rank() + 1);
  return b.reshape(normalize(b, b.reshape(r[x], split), axes, epsilon), x.shape());
}

}  // namespace

Graph split_group_norm(const Graph& graph, const std::function<bool(const Node&)>& keeps) {
  return rewrite_values(graph,
                        [&](Rewriter& r, const Node& node) { return split_axes(r, node, keeps); });
}

}  // namespace hardtack
