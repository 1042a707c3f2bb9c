#include "passes/fold_flatten.h"

#include "ops/permutation.h"
#include "passes/rewrite.h"

namespace hardtack {
namespace {

Value fold_into_weights(Rewriter& r, const Node& node) {
  if (!node.as<op::MatMul>()) return {};
  const Value flat = node.operands[0];
  const Value weights = node.operands[1];
  if (flat.rank() != 2 || !flat.as<op::Reshape>()) return {};
  if (!r.is_constant(weights) || !r.uses().only_user(weights)) return {};

  const Value transposed = flat.operand(0);
  const auto* transpose = transposed.as<op::Transpose>();
  if (!transpose || transpose->permutation[0] != 0) return {};
  Shape features(transposed.shape().begin() + 1, transposed.shape().end());
  if (!is_static(features) || element_count(features) != flat.dim(1)) return {};

  // With the weights' columns in the place of the batch, the transpose can be undone on them.
  Builder& b = r.builder();
  features.insert(features.begin(), weights.dim(1));
  const Value by_column = b.reshape(b.transpose(r[weights], {1, 0}), features);
  const Value reordered = b.transpose(by_column, inverse_permutation(transpose->permutation));
  const Value new_weights =
      b.transpose(b.reshape(reordered, {weights.dim(1), flat.dim(1)}), {1, 0});

  b.absorb(*flat.node);
  const Value rows = b.add_value(op::Reshape{}, {r[transposed.operand(0)]}, flat.type());
  return b.add_value(node.op, {rows, new_weights}, node.results[0]);
}

}  // namespace

Graph fold_flatten(const Graph& graph) { return rewrite_values(graph, fold_into_weights); }

}  // namespace hardtack
