#include "import/onnx/cut.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "import/cuts.h"
#include "import/onnx/schedule.h"
#include "support/error.h"

namespace hardtack::onnx {
namespace {

[[noreturn]] void refuse_name(const GraphProto& graph, std::string_view flag,
                              std::string_view name) {
  UserError error = unknown_tensor(flag, name, tensor_names(graph));
  const auto node = std::ranges::find(graph.nodes, name, &NodeProto::name);
  if (node == graph.nodes.end()) throw std::move(error);
  throw std::move(error).with_hint("that is a node: it reads '{}' and gives '{}'",
                                   fmt::join(node->inputs, "', '"),
                                   fmt::join(node->outputs, "', '"));
}

ValueInfoProto declaration_of(const GraphProto& graph, std::string_view name) {
  for (const auto* list : {&graph.inputs, &graph.outputs, &graph.value_info}) {
    const auto found = std::ranges::find(*list, name, &ValueInfoProto::name);
    if (found != list->end()) return *found;
  }
  return {.name = name};
}

std::vector<ValueInfoProto> declarations_of(const GraphProto& graph, std::string_view flag,
                                            std::span<const std::string> names) {
  if (names.empty()) return {};
  const std::set<std::string_view> known = tensor_names(graph);
  std::vector<ValueInfoProto> declarations;
  for (const std::string& name : names) {
    const auto found = known.find(name);
    if (found == known.end()) refuse_name(graph, flag, name);
    declarations.push_back(declaration_of(graph, *found));
  }
  return declarations;
}

void make_input(GraphProto& graph, const ValueInfoProto& tensor) {
  std::erase_if(graph.initializers,
                [&](const TensorProto& initializer) { return initializer.name == tensor.name; });
  for (NodeProto& node : graph.nodes) std::ranges::replace(node.outputs, tensor.name, "");
  if (std::ranges::count(graph.inputs, tensor.name, &ValueInfoProto::name) == 0) {
    graph.inputs.push_back(tensor);
  }
}

}  // namespace

std::set<std::string_view> tensor_names(const GraphProto& graph) {
  std::set<std::string_view> names;
  for (const ValueInfoProto& input : graph.inputs) names.insert(input.name);
  for (const TensorProto& initializer : graph.initializers) names.insert(initializer.name);
  for (const NodeProto& node : graph.nodes) names.insert(node.outputs.begin(), node.outputs.end());
  names.erase("");
  return names;
}

void cut_graph(GraphProto& graph, std::span<const std::string> from,
               std::span<const std::string> to) {
  const std::vector<ValueInfoProto> inputs = declarations_of(graph, "--from", from);
  if (!to.empty()) graph.outputs = declarations_of(graph, "--to", to);
  if (inputs.empty()) return;
  for (const ValueInfoProto& input : inputs) make_input(graph, input);
  check_cuts_are_used(from, tensors_in_use(graph));
}

std::set<std::string_view> tensors_in_use(const GraphProto& graph) {
  Schedules schedules;
  std::set<std::string_view> names;
  for (const ValueInfoProto& output : graph.outputs) names.insert(output.name);
  for (const NodeProto* node : schedules.of(graph).nodes) {
    for (const std::string_view name : schedules.names_read_by(*node)) names.insert(name);
  }
  return names;
}

}  // namespace hardtack::onnx
