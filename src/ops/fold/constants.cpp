#include <algorithm>

#include "eval/evaluate.h"
#include "ops/composites.h"
#include "ops/fold/fold.h"
#include "ops/op_dims.h"

namespace hardtack {
namespace {

/// A result this small is folded however little it is made from.
constexpr std::int64_t negligible_elements = 256;

/// The constant that a value is, or is a broadcast of.
const Tensor* stored_tensor(Value value) {
  if (value.as<op::Broadcast>()) value = value.operand(0);
  const auto* constant = value.as<op::Constant>();
  return constant ? &constant->value : nullptr;
}

bool is_worth_folding(const Node& node) {
  // These read no more than they write, so their operand may be of any size.
  const bool only_picks = node.as<op::Slice>() || node.as<op::Gather>();
  std::int64_t stored = 0;
  for (const Value operand : node.operands) {
    const Tensor* tensor = stored_tensor(operand);
    if (!tensor) return false;
    if (!is_foldable_size(operand.type()) && !(only_picks && operand.as<op::Constant>())) {
      return false;
    }
    stored += tensor->size();
  }
  if (!is_foldable_size(node.results[0])) return false;
  const std::int64_t size = element_count(node.results[0].shape).value();
  return node.as<op::Iota>() || size <= std::max(negligible_elements, 2 * stored);
}

}  // namespace

Value fold_constants(Builder& b, const Node& node) {
  if (is_composite(node, composite_name::dequantize)) return {};
  if (node.as<op::Broadcast>() || node.as<op::Symbolic>()) return {};
  if (!is_worth_folding(node) || !is_closed(node)) return {};

  std::vector<Tensor> operands;
  for (const Value operand : node.operands) {
    const Tensor& stored = *stored_tensor(operand);
    operands.push_back(operand.as<op::Constant>() ? stored
                                                  : evaluate(*operand.node, {&stored, 1})[0]);
  }
  return b.constant(evaluate(node, operands)[0]);
}

}  // namespace hardtack
