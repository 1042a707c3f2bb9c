#include "import/onnx/not_constant.h"

#include <fmt/ranges.h>

#include "import/onnx/schedule.h"

namespace hardtack::onnx {

NotConstant::NotConstant(std::string_view tensor)
    : UserError("the input '{}' decides a rank, an axis or a step, so it must be a constant",
                tensor),
      sources_{tensor} {}

void NotConstant::leave(const GraphProto& graph, const NodeProto& node) {
  if (left_ != nullptr) {
    // A function's or a loop's inputs stand for those of its node, by position.
    std::set<std::string_view> arguments;
    for (std::size_t i = 0; i < left_->inputs.size(); ++i) {
      const bool is_source = sources_.erase(left_->inputs[i].name) > 0;
      if (is_source && i < node.inputs.size()) arguments.insert(node.inputs[i]);
    }
    sources_.merge(arguments);
  }
  left_ = &graph;

  Schedules schedules;
  const std::vector<const NodeProto*>& nodes = schedules.of(graph).nodes;
  for (auto at = nodes.rbegin(); at != nodes.rend(); ++at) {
    const NodeProto& producer = **at;
    std::size_t traced = 0;
    for (const std::string_view output : producer.outputs) traced += sources_.erase(output);
    const bool reads_values = producer.op_type != "Shape" && producer.op_type != "Size";
    if (traced == 0 || !reads_values) continue;
    for (const std::string_view name : schedules.names_read_by(producer)) sources_.insert(name);
  }
}

void NotConstant::advise(std::span<const DeclaredInput> inputs) {
  std::vector<std::string> options;
  for (const DeclaredInput& input : inputs) {
    if (sources_.contains(input.name)) options.push_back(fmt::format("--fix {}=VALUE", input.name));
  }
  hint_ = options.empty() ? "fix the shapes that it comes from with --shape or --dim"
                          : fmt::format("make it one with {}", fmt::join(options, " "));
}

}  // namespace hardtack::onnx
