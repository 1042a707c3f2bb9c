#include "import/onnx/definitions.h"

#include <algorithm>
#include <map>

#include "import/foreign_formats.h"

namespace hardtack::onnx {
namespace {

bool defines(const FunctionProto& function, const OperatorDefinition& definition) {
  return function.domain == definition.domain && function.name == definition.name &&
         function.overload.empty();
}

ModelProto read_body(const std::filesystem::path& path, TensorReader& tensors) {
  const MappedFile file(path);
  tensors.add_file(path, file);
  try {
    refuse_foreign_format(file.text(), "an ONNX model");
    ModelProto body = parse_model(file.text());
    for (FunctionProto& function : body.functions) {
      function.opsets.insert(body.opsets.begin(), body.opsets.end());
    }
    return body;
  } catch (Error& error) {
    error.add_context(fmt::format("--op {}", path.string()));
    throw;
  }
}

FunctionProto graph_as_function(const ModelProto& body, const OperatorDefinition& definition) {
  if (body.graph.outputs.empty()) {
    throw UserError("--op {}: it has no function called '{}', and its graph has no outputs",
                    definition.body.string(), definition.name)
        .with_hint("give a model whose inputs and outputs are those of the operator, in order");
  }
  FunctionProto function{.opsets = body.opsets, .body = body.graph};
  std::erase_if(function.body.inputs, [&](const ValueInfoProto& input) {
    return std::ranges::count(body.graph.initializers, input.name, &TensorProto::name) > 0;
  });
  return function;
}

FunctionProto function_for(const ModelProto& body, const OperatorDefinition& definition) {
  const auto namesake =
      std::ranges::find(body.functions, std::string_view(definition.name), &FunctionProto::name);
  FunctionProto function =
      namesake == body.functions.end() ? graph_as_function(body, definition) : *namesake;
  function.domain = definition.domain;
  function.name = definition.name;
  function.overload = {};
  return function;
}

void add_calls(const GraphProto& graph, std::set<std::pair<std::string, std::string>>& calls) {
  for (const NodeProto& node : graph.nodes) {
    calls.emplace(node.domain, node.op_type);
    for (const AttributeProto& attribute : node.attributes) {
      if (attribute.graph) add_calls(*attribute.graph, calls);
    }
  }
}

}  // namespace

void add_definitions(ModelProto& model, std::span<const OperatorDefinition> definitions,
                     TensorReader& tensors) {
  std::vector<FunctionProto>& functions = model.functions;
  for (const OperatorDefinition& definition : definitions) {
    std::erase_if(functions, [&](const FunctionProto& own) { return defines(own, definition); });
  }
  std::map<std::filesystem::path, ModelProto> bodies;
  for (const OperatorDefinition& definition : definitions) {
    const auto [entry, is_new] = bodies.try_emplace(definition.body);
    ModelProto& body = entry->second;
    if (is_new) {
      body = read_body(definition.body, tensors);
      functions.insert(functions.end(), body.functions.begin(), body.functions.end());
    }
    const auto is_it = [&](const FunctionProto& other) { return defines(other, definition); };
    if (std::ranges::none_of(body.functions, is_it)) {
      functions.push_back(function_for(body, definition));
    }
  }
}

std::set<std::pair<std::string, std::string>> operators_called(const std::filesystem::path& path) {
  const MappedFile file(path);
  const ModelProto model = parse_model(file.text());
  std::set<std::pair<std::string, std::string>> calls;
  add_calls(model.graph, calls);
  for (const FunctionProto& function : model.functions) add_calls(function.body, calls);
  return calls;
}

}  // namespace hardtack::onnx
