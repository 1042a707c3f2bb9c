#include "passes/split_group_norm.h"

#include <numeric>

#include "ops/composites.h"
#include "passes/match.h"

namespace hardtack {
namespace {

Value split_axes(Rewriter& r, const Node& root) {
  if (!root.as<op::Reshape>()) return {};
  Match m(r, root);
  // It is exported as an instance norm with a bias of zeros.
  const auto [unbiased, bias] = m.plus_constant(root.operands[0]);
  const Value normal = unbiased ? unbiased : root.operands[0];
  const auto* composite = normal.as<op::Composite>();
  if (bias != 0 || !composite || composite->name != composite_name::normalize) return {};
  if (normal.rank() != 3 || composite->attributes.at("axes") != op::Attribute(Extents{2}))
    return {};
  m.take(normal);

  const Value joined = normal.operand(0);
  if (!joined.as<op::Reshape>()) return {};
  const Value x = joined.operand(0);
  if (x.type() != root.results[0] || x.rank() < 3 || x.rank() == max_rank) return {};
  const Dim& groups = joined.dim(1);
  const Dim channels = floor_div(x.dim(1), groups);
  if (joined.dim(0) != x.dim(0) || channels * groups != x.dim(1) || !m.commit()) return {};

  Shape split = x.shape();
  split[1] = channels;
  split.insert(split.begin() + 1, groups);
  Axes axes(split.size() - 2);
  std::iota(axes.begin(), axes.end(), 2);
  Builder& b = r.builder();
  const double epsilon = std::get<double>(composite->attributes.at("epsilon"));
  return b.reshape(normalize(b, b.reshape(r[x], split), axes, epsilon), x.shape());
}

}  // namespace

Graph split_group_norm(const Graph& graph) { return rewrite_values(graph, split_axes); }

}  // namespace hardtack
