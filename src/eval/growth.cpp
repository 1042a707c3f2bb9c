#include "eval/growth.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "support/error.h"
#include "support/saturating.h"

namespace hardtack {

std::vector<const Node*> ancestors_of(Value value) {
  std::vector<const Node*> nodes = {value.node};
  std::unordered_set<const Node*> seen = {value.node};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const Value operand : nodes[i]->operands) {
      if (seen.insert(operand.node).second) nodes.push_back(operand.node);
    }
  }
  std::ranges::sort(nodes, {}, &Node::id);
  return nodes;
}

bool is_outsized(Value constant, std::int64_t allowance) {
  // Weights of one bit that pass through 64-bit integers stay well within this.
  constexpr std::int64_t most_growth = 256;
  std::int64_t stored = 0;
  std::int64_t largest = 0;
  for (const Node* node : ancestors_of(constant)) {
    for (const TensorType& result : node->results) {
      const std::int64_t bytes = result.bytes().typical();
      largest = std::max(largest, bytes);
      if (node->as<op::Constant>()) stored = saturating_add(stored, bytes);
    }
  }
  return largest > std::max(allowance, saturating_multiply(stored, most_growth));
}

void refuse_if_outsized(Value constant, std::int64_t allowance) {
  if (!is_outsized(constant, allowance)) return;
  UserError error("a constant that is needed to compile the model would grow to more than {} MiB",
                  allowance >> 20);
  if (!constant.node->origin.empty()) error.add_context(to_string(constant.node->origin));
  throw std::move(error).with_hint("check the sizes that it is made with, or store it as weights");
}

}  // namespace hardtack
