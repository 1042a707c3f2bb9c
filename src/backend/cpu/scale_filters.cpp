#include "backend/cpu/scale_filters.h"

#include "backend/lowering/pointwise.h"
#include "ops/shapes.h"
#include "passes/match.h"

namespace hardtack::cpu {
namespace {

/// Filters that change must be multiplied and then packed, at about this many times the cost of
/// multiplying as much of the image.
constexpr std::int64_t cost_of_a_filter = 4;

Value move_factors(Rewriter& r, const Node& node) {
  if (!lowering::is_pointwise(node) || node.as<op::Conv>()->groups != 1) return {};
  const Value scaled = node.operands[0];
  const Value weights = node.operands[1];
  const Dim pixels = element_count(space_of(scaled.shape()));
  // Weights that are dequantised, or widened, have routines of their own.
  if (scaled.dtype() != DType::f32 || !r.is_constant(weights) || weights.as<op::Cast>() ||
      !is_result_of(scaled, ScalarOp::mul) || !r.uses().only_user(scaled) ||
      pixels.typical() < cost_of_a_filter * weights.dim(0).typical()) {
    return {};
  }
  for (const int side : {1, 0}) {
    const Value factors = without_broadcast(scaled.operand(side));
    if (r.is_constant(factors) || element_count(space_of(factors.shape())) != 1) continue;
    Builder& b = r.builder();
    b.absorb(*scaled.node);
    const Value rows =
        b.reshape(r[scaled.operand(1 - side)], {scaled.dim(0), pixels, scaled.dim(-1)});
    const Value column = b.reshape(r[factors], {factors.dim(0), factors.dim(-1), 1});
    const Value filters = b.reshape(r[weights], {weights.dim(0), weights.dim(1)});
    const Value matrix = b.mul(b.transpose(filters, {1, 0}), column);
    return b.reshape(b.matmul(rows, matrix), node.results[0].shape);
  }
  return {};
}

}  // namespace

Graph scale_filters(const Graph& graph) { return rewrite_values(graph, move_factors); }

}  // namespace hardtack::cpu
