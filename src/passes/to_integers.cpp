#include "passes/to_integers.h"

#include "passes/inline_composites.h"

namespace hardtack {

bool has_integer_form(const Node&) { return false; }

Graph to_integers(const Graph& graph, int) { return inline_composites(graph, {}); }

}  // namespace hardtack
