#include "import/copy_graph.h"

namespace hardtack {

Values copy_graph(Builder& b, const Graph& graph, const Values& arguments) {
  std::vector<Values> copies(graph.nodes().size());
  const auto copied = [&](Values values) {
    for (Value& value : values) value = copies[value.node->id].at(value.index);
    return values;
  };
  auto argument = arguments.begin();
  for (const auto& node : graph.nodes()) {
    b.set_origin(node->origin);
    copies[node->id] = node->as<op::Input>()
                           ? Values{*argument++}
                           : b.add_node(node->op, copied(node->operands), node->results);
  }
  return copied(graph.outputs());
}

}  // namespace hardtack
