#include "passes/inline_composites.h"

#include "passes/rewrite.h"

namespace hardtack {

Graph inline_composites(const Graph& graph, const std::function<bool(const Node&)>& keeps) {
  return rewrite(graph, [&](Rewriter& r, const Node& node) -> std::optional<Values> {
    const auto* composite = node.as<op::Composite>();
    if (!composite || (keeps && keeps(node))) return std::nullopt;
    return r.inline_body(*composite->body, r[node.operands]);
  });
}

}  // namespace hardtack
