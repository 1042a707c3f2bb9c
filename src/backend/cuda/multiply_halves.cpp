#include "backend/cuda/multiply_halves.h"

#include <algorithm>

#include "ir/element.h"
#include "passes/rewrite.h"

namespace hardtack::cuda {
namespace {

bool is_widened(Value value) {
  return value.as<op::Cast>() && value.operand(0).dtype() == DType::f16;
}

/// Small weights are widened as they are imported.
bool was_widened(Value value) {
  const auto* constant = value.as<op::Constant>();
  return constant != nullptr && std::ranges::all_of(constant->value.elements<float>(), [](float x) {
           return convert<float>(convert<Float16>(x)) == x;
         });
}

/// The same views of the halves.
Value narrowed(Rewriter& rewriter, Value value) {
  Builder& b = rewriter.builder();
  if (!is_view(*value.node)) return b.cast(rewriter[value], DType::f16);
  return b.add_value(value.node->op, {narrowed(rewriter, value.operand(0))},
                     {DType::f16, value.shape()});
}

Value multiply(Rewriter& rewriter, const Node& node) {
  if (!node.as<op::MatMul>() && !node.as<op::Conv>()) return {};
  const Value a = under_views(node.operands[0]);
  const Value b = under_views(node.operands[1]);
  if (a.dtype() != DType::f32 || b.dtype() != DType::f32) return {};
  const bool are_halves =
      is_widened(a) ? is_widened(b) || was_widened(b) : is_widened(b) && was_widened(a);
  if (!are_halves) return {};
  return rewriter.builder().add_value(
      node.op, {narrowed(rewriter, node.operands[0]), narrowed(rewriter, node.operands[1])},
      node.results[0]);
}

}  // namespace

Graph multiply_halves(const Graph& graph) { return rewrite_values(graph, multiply); }

}  // namespace hardtack::cuda
