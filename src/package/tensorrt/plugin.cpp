#include "package/tensorrt/plugin.h"

#include <algorithm>

#include "backend/lowering/decided_by_sizes.h"
#include "support/error.h"

namespace hardtack::tensorrt {
namespace {

constexpr int most_axes = 8;

std::string place_of(const Node& node) {
  return node.origin.empty() ? "" : " at " + to_string(node.origin);
}

bool reads_a_flag(const Node& node) {
  if (node.as<op::If>()) return !lowering::as_condition(node.operands[0]);
  return node.as<op::Loop>() && !lowering::count_turns(node);
}

/// TensorRT needs every shape before the run, and enqueue() may not wait for the GPU.
void refuse_waiting(const Graph& graph) {
  for (const auto& node : graph.nodes()) {
    if (reads_a_flag(*node)) {
      throw UserError("a {}{} would wait for the GPU, which a plugin may not do",
                      node->as<op::If>() ? "branch" : "loop", place_of(*node))
          .with_hint("leave that node to TensorRT, and name the others with --plugin");
    }
    if (!symbols_bound_by(node->op).empty()) {
      throw UserError(
          "a size depends on data{}, but a plugin's must follow from its inputs' shapes",
          place_of(*node))
          .with_hint(
              "make the input that gives the size a constant with --fix, or leave that node to "
              "TensorRT and name the others with --plugin");
    }
    for (const Graph* body : bodies_of(node->op)) refuse_waiting(*body);
  }
}

void check_port(const PluginPort& port) {
  // TensorRT's int8 is a quantised float, and it hands no plugin a bool or a uint8.
  constexpr DType types[] = {DType::f32, DType::f16, DType::bf16, DType::i32, DType::i64};
  if (std::ranges::count(types, port.type.dtype) == 0) {
    throw UserError("'{}' is {}, which cannot enter or leave a TensorRT plugin", port.name,
                    port.type.dtype)
        .with_hint(
            "a plugin takes float32, float16, bfloat16, int32 and int64; with --plugin, name the "
            "nodes that make and use that tensor together, or neither");
  }
  if (port.type.rank() > most_axes) {
    throw UserError("'{}' has rank {}, and TensorRT's limit is {}", port.name, port.type.rank(),
                    most_axes)
        .with_hint("with --plugin, name the nodes that make and use that tensor together");
  }
}

std::vector<PluginPort> ports_of(const std::vector<Port>& ports, const Values& values) {
  std::vector<PluginPort> checked;
  checked.reserve(ports.size());
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (ports[i].kind != PortKind::tensor) {
      throw UserError("'{}' is of the kind {}, and a plugin takes and gives only tensors",
                      ports[i].name, name_of(ports[i].kind))
          .with_hint("with --plugin, name the nodes that make and use it together");
    }
    checked.push_back({ports[i].name, values[i].type()});
    check_port(checked.back());
  }
  return checked;
}

}  // namespace

Plugin plugin_for(const Model& model) {
  if (model.inputs.empty()) {
    throw UserError("it reads no input, and a plugin needs one")
        .with_hint("with --plugin, name a node that uses its result too");
  }
  Plugin plugin;
  plugin.inputs = ports_of(model.inputs, model.graph.inputs());
  plugin.outputs = ports_of(model.outputs, model.graph.outputs());
  refuse_waiting(model.graph);
  return plugin;
}

}  // namespace hardtack::tensorrt
