#include "backend/lowering/constants.h"

#include <algorithm>

#include "eval/growth.h"
#include "ops/op_dims.h"
#include "support/saturating.h"

namespace hardtack::lowering {
namespace {

constexpr std::int64_t not_constant = -1;
constexpr std::int64_t always_small_bytes = 4096;

/// Takes the mark of a constant from what is, or is made from, something outsized, such as the sum
/// of a vast range. The run computes that, and a fused kernel never holds it.
void leave_outsized_to_the_run(const Graph& graph, std::vector<std::int64_t>& source_bytes) {
  const auto is_left = [&](Value x) { return source_bytes[x.node->id] == not_constant; };
  for (const auto& node : graph.nodes()) {
    if (source_bytes[node->id] == not_constant) continue;
    // Large weights may well be multiplied by an outsized broadcast of their scales.
    const bool is_large = node->results[0].bytes().value() > harmless_bytes;
    if (is_large ? is_outsized(node->result()) : std::ranges::any_of(node->operands, is_left))
      source_bytes[node->id] = not_constant;
  }
}

}  // namespace

Constants::Constants(const Graph& graph) {
  for (const auto& node : graph.nodes()) {
    std::int64_t bytes = is_closed(*node) && node->results.size() == 1 ? 0 : not_constant;
    if (node->as<op::Constant>()) bytes = node->results[0].bytes().value();
    for (const Value operand : node->operands) {
      const std::int64_t more = source_bytes_[operand.node->id];
      bytes = bytes == not_constant || more == not_constant ? not_constant
                                                            : saturating_add(bytes, more);
    }
    source_bytes_.push_back(bytes);
  }
  leave_outsized_to_the_run(graph, source_bytes_);
}

bool Constants::is_baked(Value value) const {
  // Twice is what 16-bit weights become.
  return value.as<op::Broadcast>() == nullptr && grows_at_most(value, 2);
}

bool Constants::is_packable(Value value) const {
  return grows_at_most(value, 16) && element_count(value.shape()) != 0;
}

Value Constants::under_views(Value value) const {
  while (is_view(*value.node) && !is_baked(value)) value = value.operand(0);
  return value;
}

bool Constants::grows_at_most(Value value, std::int64_t factor) const {
  const std::int64_t source = source_bytes_[value.node->id];
  return source != not_constant &&
         value.type().bytes().value() <=
             std::max(saturating_multiply(source, factor), always_small_bytes);
}

}  // namespace hardtack::lowering
