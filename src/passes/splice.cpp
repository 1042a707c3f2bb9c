#include "passes/splice.h"

#include <utility>

namespace hardtack {

Graph splice(const Graph& graph, const Splice& changes) {
  Builder b;
  std::vector<Values> mapped(graph.nodes().size());
  const auto map = [&](const Values& old) {
    Values values;
    for (const Value value : old) values.push_back(mapped[value.node->id].at(value.index));
    return values;
  };
  for (const Value input : graph.inputs()) mapped[input.node->id] = {b.input(input.type())};
  Values more_inputs;
  for (const TensorType& type : changes.more_inputs) more_inputs.push_back(b.input(type));

  for (const auto& node : graph.nodes()) {
    if (node->as<op::Input>()) continue;
    b.set_origin(node->origin);
    const Values operands = map(node->operands);
    const Value other =
        changes.replace ? changes.replace(b, *node, operands, more_inputs) : Value{};
    HT_ASSERT(!other || other.type() == node->results.at(0));
    mapped[node->id] = other ? Values{other} : b.add_node(node->op, operands, node->results);
  }
  Values outputs = map(graph.outputs());
  for (const Value value : map(changes.more_outputs)) outputs.push_back(value);
  return std::move(b).finish(outputs);
}

}  // namespace hardtack
