#include "backend/cpu/round_shifted_products.h"

#include "passes/match.h"

namespace hardtack::cpu {
namespace {

bool is_product(Value value) {
  while (is_view(*value.node) || is_result_of(value, ScalarOp::neg)) value = value.operand(0);
  return is_result_of(value, ScalarOp::mul);
}

/// The maximum of `x` that `shift` is made from, if any. LogSumExp takes it only where it is
/// finite.
Value maximum_in(Value shift, Value x) {
  shift = under_views(shift);
  if (is_result_of(shift, ScalarOp::select)) return maximum_in(shift.operand(1), x);
  const auto* reduce = shift.as<op::Reduce>();
  return reduce && reduce->combine == ScalarOp::max && shift.operand(0) == x ? shift : Value{};
}

Value round_first(Rewriter& r, const Node& node) {
  if (!is_result_of(node.result(), ScalarOp::sub)) return {};
  const Value x = node.operands[0];
  const Value shift = node.operands[1];
  const Value maximum = is_float(x.dtype()) && is_product(x) ? maximum_in(shift, x) : Value{};
  if (!maximum) return {};
  // The lesser of the two is always x, which no C compiler knows.
  Builder& b = r.builder();
  return b.sub(b.apply(ScalarOp::min, {r[x], r[maximum]}), r[shift]);
}

}  // namespace

Graph round_shifted_products(const Graph& graph) { return rewrite_values(graph, round_first); }

}  // namespace hardtack::cpu
