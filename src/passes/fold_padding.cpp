#include "passes/fold_padding.h"

#include "ops/permutation.h"
#include "passes/rewrite.h"

namespace hardtack {
namespace {

Value fold_into_conv(Rewriter& r, const Node& node) {
  const auto* original = node.as<op::Conv>();
  if (!original) return {};
  const Value x = node.operands[0];
  const auto* transpose = x.as<op::Transpose>();
  const Value padded = transpose ? x.operand(0) : x;
  const auto* pad = padded.as<op::Pad>();
  if (!pad || known_splat(padded.operand(1)) != 0.0) return {};

  const Axes order = transpose ? transpose->permutation : identity_permutation(x.rank());
  for (const int batch_or_channels : {order.front(), order.back()}) {
    if (padded.dim(batch_or_channels) != padded.operand(0).dim(batch_or_channels)) return {};
  }
  // The padding at the end needs no attribute: the result's shape says where the windows stop.
  op::Conv conv = *original;
  for (std::size_t i = 0; i < conv.windows.size(); ++i) {
    conv.windows[i].padding += pad->before[order[i + 1]];
  }
  Builder& b = r.builder();
  const Value unpadded = b.transpose(r[padded.operand(0)], order);
  b.absorb(*padded.node);
  return b.add_value(std::move(conv), {unpadded, r[node.operands[1]]}, node.results[0]);
}

}  // namespace

Graph fold_padding(const Graph& graph) { return rewrite_values(graph, fold_into_conv); }

}  // namespace hardtack
