#include "backend/lowering/growing_states.h"

#include <algorithm>

#include "plan/program.h"

namespace hardtack::lowering {
namespace {

/// Follows the guards with which unify_dims lets one size stand for another.
bool are_guarded_equal(const Graph& graph, const Dim& a, const Dim& b) {
  std::vector<Dim> equals = {a};
  for (std::size_t i = 0; i < equals.size(); ++i) {
    if (equals[i] == b) return true;
    for (const auto& node : graph.nodes()) {
      const auto* guard = node->as<op::Guard>();
      if (guard == nullptr || !guard->condition) continue;
      const auto& [kind, left, right] = *guard->condition;
      if (kind != op::Condition::Kind::equal || (left != equals[i] && right != equals[i])) continue;
      const Dim& other = left == equals[i] ? right : left;
      if (std::ranges::count(equals, other) == 0) equals.push_back(other);
    }
  }
  return false;
}

/// Whether `value` is the input, at most under other names for its sizes.
bool is_input(const Graph& graph, Value value, Value input) {
  if (value == input) return true;
  const auto are_equal = [&](const Dim& a, const Dim& b) { return are_guarded_equal(graph, a, b); };
  return value.as<op::Reshape>() && value.operand(0) == input &&
         std::ranges::equal(input.shape(), value.shape(), are_equal);
}

}  // namespace

std::vector<GrowingState> find_growing_states(const Graph& graph,
                                              std::span<const Feedback> states) {
  const plan::Program entry{.dims = input_symbols(graph)};
  std::vector<GrowingState> growing;
  for (const Feedback& state : states) {
    const Value next = graph.outputs()[state.output];
    const auto* concat = next.as<op::Concat>();
    if (concat != nullptr && entry.is_known_at_entry(next.shape()) &&
        is_input(graph, next.operand(0), graph.inputs()[state.input])) {
      growing.push_back({state.output, state.input, concat->axis});
    }
  }
  return growing;
}

}  // namespace hardtack::lowering
