#include "ir/op.h"

#include "ir/graph.h"

namespace hardtack {

std::string name_of(const Op& op) {
  static constexpr std::string_view names[] = {
      "input",   "constant", "symbolic",  "iota",        "seed",          "elementwise", "cast",
      "bitcast", "reshape",  "transpose", "broadcast",   "slice",         "pad",         "concat",
      "gather",  "scatter",  "reduce",    "prefix_scan", "window_reduce", "matmul",      "conv",
      "sort",    "guard",    "bind",      "if",          "loop",          "composite"};
  static_assert(std::size(names) == std::variant_size_v<Op>);
  if (const auto* each = std::get_if<op::Elementwise>(&op)) {
    return std::string(to_string(each->function));
  }
  if (const auto* composite = std::get_if<op::Composite>(&op)) return composite->name;
  return std::string(names[op.index()]);
}

std::vector<const Graph*> bodies_of(const Op& op) {
  if (const auto* branch = std::get_if<op::If>(&op)) {
    return {branch->then_body.get(), branch->else_body.get()};
  }
  if (const auto* loop = std::get_if<op::Loop>(&op)) return {loop->body.get()};
  if (const auto* composite = std::get_if<op::Composite>(&op)) return {composite->body.get()};
  return {};
}

std::vector<Dim> symbols_bound_by(const Op& op) {
  if (const auto* bind = std::get_if<op::Bind>(&op)) return {bind->symbol};
  if (const auto* branch = std::get_if<op::If>(&op)) return branch->symbols;
  if (const auto* loop = std::get_if<op::Loop>(&op)) return loop->symbols;
  std::vector<Dim> symbols;
  // What a composite's body binds is bound after it, just as if it were inlined.
  if (const auto* composite = std::get_if<op::Composite>(&op)) {
    for (const auto& node : composite->body->nodes()) {
      for (const Dim& symbol : symbols_bound_by(node->op)) symbols.push_back(symbol);
    }
  }
  return symbols;
}

std::optional<bool> decide(const op::Condition& condition) {
  const auto& [kind, left, right] = condition;
  const auto differ = [](const Dim& a, const Dim& b) {
    return provably_lt(a, b) || provably_lt(b, a);
  };
  switch (kind) {
    case op::Condition::Kind::equal:
      if (left == right) return true;
      if (differ(left, right)) return false;
      break;
    case op::Condition::Kind::at_most:
      if (provably_le(left, right)) return true;
      if (provably_lt(right, left)) return false;
      break;
    case op::Condition::Kind::broadcasts_to:
      if (left == right || left == 1) return true;
      if (differ(left, right) && differ(left, 1)) return false;
      break;
  }
  return std::nullopt;
}

std::string to_string(const op::Condition& condition) {
  const auto& [kind, left, right] = condition;
  switch (kind) {
    case op::Condition::Kind::equal: return fmt::format("{} == {}", left, right);
    case op::Condition::Kind::at_most: return fmt::format("{} <= {}", left, right);
    case op::Condition::Kind::broadcasts_to: return fmt::format("{} is 1 or {}", left, right);
  }
  HT_UNREACHABLE();
}

}  // namespace hardtack
