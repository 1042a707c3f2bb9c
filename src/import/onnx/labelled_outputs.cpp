#include "import/onnx/labelled_outputs.h"

#include <map>

namespace hardtack::onnx {
namespace {

constexpr int string_type = 8;

/// Nodes by their first output.
using Producers = std::map<std::string_view, const NodeProto*>;

/// Looks through Identity. Gives null if the tensor is no node's first output.
const NodeProto* origin_of(std::string_view tensor, const Producers& producers) {
  for (std::size_t steps = 0; steps < producers.size(); ++steps) {  // There may be a cycle.
    const auto found = producers.find(tensor);
    if (found == producers.end()) break;
    const NodeProto& node = *found->second;
    if (node.op_type != "Identity" || node.inputs.empty()) return &node;
    tensor = node.inputs[0];
  }
  return nullptr;
}

void read_labels(const NodeProto& node, LabelledOutput& output) {
  output.is_maps = node.op_type == "ZipMap";
  for (const AttributeProto& attribute : node.attributes) {
    if (attribute.name == "classlabels_strings")
      output.texts.assign(attribute.texts.begin(), attribute.texts.end());
    if (attribute.name == "classlabels_int64s" && output.is_maps)
      output.numbers = attribute.integers;
  }
}

}  // namespace

std::vector<LabelledOutput> labelled_outputs(const GraphProto& graph) {
  Producers producers;
  for (const NodeProto& node : graph.nodes) {
    if (!node.outputs.empty()) producers[node.outputs[0]] = &node;
  }
  std::vector<LabelledOutput> outputs;
  for (const ValueInfoProto& info : graph.outputs) {
    LabelledOutput output{.name = std::string(info.name)};
    const NodeProto* origin = origin_of(info.name, producers);
    if (origin != nullptr && origin->domain == "ai.onnx.ml") read_labels(*origin, output);
    const bool is_declared_so = info.kind == "map" || info.data_type == string_type;
    if (is_declared_so || output.is_maps || !output.texts.empty())
      outputs.push_back(std::move(output));
  }
  return outputs;
}

}  // namespace hardtack::onnx
