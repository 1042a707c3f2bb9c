#include "passes/match.h"

#include <algorithm>
#include <cmath>

namespace hardtack {
namespace {

/// No formula has more in a row, and a limit keeps matching linear in the size of the graph.
constexpr int max_scalings = 4;

}  // namespace

std::optional<Scaled> as_scaling(Value value) {
  const bool is_mul = is_result_of(value, ScalarOp::mul);
  if (!is_mul && !is_result_of(value, ScalarOp::div)) return std::nullopt;
  for (const int side : {1, 0}) {
    const std::optional<double> constant = known_splat(value.operand(side));
    if (!constant || !std::isnormal(*constant) || (side == 0 && !is_mul)) continue;
    return Scaled{value.operand(1 - side), is_mul ? *constant : 1 / *constant};
  }
  return std::nullopt;
}

Value without_broadcast(Value value) {
  return value.as<op::Broadcast>() ? value.operand(0) : value;
}

bool is_result_of(Value value, ScalarOp function) {
  const auto* elementwise = value ? value.as<op::Elementwise>() : nullptr;
  return elementwise && elementwise->function == function;
}

Value Match::through_broadcast(Value value) {
  if (!value || !value.as<op::Broadcast>()) return value;
  take(value);
  return value.operand(0);
}

Value Match::unary(Value value, ScalarOp function) {
  if (!is_result_of(value, function)) return {};
  take(value);
  return value.operand(0);
}

std::pair<Value, Value> Match::binary(Value value, ScalarOp function) {
  if (!is_result_of(value, function)) return {};
  take(value);
  return {value.operand(0), value.operand(1)};
}

std::pair<Value, double> Match::plus_constant(Value value) {
  const auto [left, right] = binary(value, ScalarOp::add);
  if (!left) return {};
  if (const auto constant = known_splat(right)) return {left, *constant};
  if (const auto constant = known_splat(left)) return {right, *constant};
  return {};
}

Value Match::reduction(Value value, ScalarOp combine, Axes& axes) {
  const auto* reduce = value ? value.as<op::Reduce>() : nullptr;
  if (!reduce || reduce->combine != combine || (!axes.empty() && axes != reduce->axes)) return {};
  axes = reduce->axes;
  take(value);
  return value.operand(0);
}

Scaled Match::scaled(Value value) {
  Scaled result{value};
  for (int i = 0; i < max_scalings && result.value && has_one_user(result.value); ++i) {
    const Value source = without_broadcast(result.value);
    const std::optional<Scaled> step = has_one_user(source) ? as_scaling(source) : std::nullopt;
    if (!step) break;
    take(through_broadcast(result.value));
    result = {step->value, result.factor * step->factor};
  }
  return result;
}

bool Match::commit() const {
  const Uses& uses = rewriter_->uses();
  const auto is_inside = [&](const Node* node) {
    return node == root_ || std::ranges::count(steps_, node) != 0;
  };
  for (const Node* step : steps_) {
    if (step == root_) continue;
    if (uses.is_output(step->result())) return false;
    if (!std::ranges::all_of(uses.users(step->result()), is_inside)) return false;
  }
  Origin origin;
  std::vector<const Node*> in_order = steps_;
  std::ranges::sort(in_order, {}, &Node::id);
  for (const Node* step : in_order) merge_origin(origin, step->origin);
  merge_origin(origin, rewriter_->builder().origin());
  rewriter_->builder().set_origin(std::move(origin));
  return true;
}

}  // namespace hardtack
