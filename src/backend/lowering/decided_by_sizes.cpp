#include "backend/lowering/decided_by_sizes.h"

#include <algorithm>

#include "ops/builder.h"
#include "ops/fold/fold.h"
#include "passes/match.h"

namespace hardtack::lowering {
namespace {

std::optional<Dim> as_size(Value scalar) {
  const std::optional<std::vector<Dim>> sizes = known_integers(scalar);
  return sizes ? std::optional(sizes->front()) : std::nullopt;
}

/// Whether `next`, a value of the body, is 1 in the first turn and 1 more in each that follows.
bool counts_turns(const Node& loop, Value next) {
  const Graph& body = *loop.as<op::Loop>()->body;
  if (next.dtype() != DType::i64 || !is_result_of(next, ScalarOp::add)) return false;
  const auto is_one = [](Value term) { return as_size(term) == Dim(1); };
  const Values& terms = next.node->operands;
  for (std::size_t i = 0; i < loop.results.size(); ++i) {
    if (body.outputs()[i + 1] == next && as_size(loop.operands[i + 1]) == Dim(0) &&
        std::ranges::count(terms, body.inputs()[i]) == 1 && std::ranges::any_of(terms, is_one)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<op::Condition> as_condition(Value flag) {
  while (flag.as<op::Reshape>()) flag = flag.operand(0);
  const auto* elementwise = flag.as<op::Elementwise>();
  if (elementwise == nullptr || !is_comparison(elementwise->function)) return std::nullopt;
  const std::optional<Dim> left = as_size(flag.operand(0));
  const std::optional<Dim> right = as_size(flag.operand(1));
  if (!left || !right) return std::nullopt;
  return comparison_condition(elementwise->function, *left, *right);
}

std::optional<Dim> count_turns(const Node& loop) {
  const Value more = loop.as<op::Loop>()->body->outputs().front();
  if (!is_result_of(more, ScalarOp::less) || !counts_turns(loop, more.operand(0)))
    return std::nullopt;
  const std::optional<Dim> limit = as_size(more.operand(1));
  if (!limit) return std::nullopt;
  const Value starts = loop.operands.front();
  if (known_splat(starts) == 1.0) return max(*limit, 1);
  if (as_condition(starts) == comparison_condition(ScalarOp::less, 0, *limit))
    return max(*limit, 0);
  return std::nullopt;
}

}  // namespace hardtack::lowering
