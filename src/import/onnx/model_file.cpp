#include "import/onnx/model_file.h"

#include <algorithm>
#include <exception>
#include <set>

#include "import/cuts.h"
#include "import/input_roles.h"
#include "import/input_shapes.h"
#include "import/onnx/cut.h"
#include "import/onnx/definitions.h"
#include "import/onnx/labelled_outputs.h"
#include "import/onnx/not_constant.h"
#include "import/onnx/ports.h"
#include "import/onnx/scope.h"
#include "import/onnx/weight_limit.h"
#include "ops/lists.h"
#include "support/sha256.h"

namespace hardtack::onnx {
namespace {

DeclaredInput declare(const ValueInfoProto& info) {
  DeclaredInput input{.name = std::string(info.name),
                      .kind = port_kind(info.is_sequence, info.is_optional)};
  try {
    input.dtype = element_dtype(info);
  } catch (Error& error) {
    error.add_context(fmt::format("input '{}'", info.name));
    throw;
  }
  if (!info.shape) return input;
  Extents extents;
  for (const ValueInfoProto::Axis& axis : *info.shape) {
    extents.push_back(axis.size < 0 ? -1 : axis.size);
    input.labels.emplace_back(axis.size < 0 ? axis.label : "");
  }
  input.extents = std::move(extents);
  return input;
}

/// An input that nothing reads may be of a type that we lack.
DeclaredInput declare_unused(const ValueInfoProto& info) {
  try {
    return declare(info);
  } catch (const UserError&) {
    return {.name = std::string(info.name)};
  }
}

Model search_guesses(Importer& importer, const ModelProto& model, const ImportOptions& options,
                     const std::vector<DeclaredInput>& inputs) {
  const std::vector<std::optional<Shape>> shapes = input_shapes(inputs, options);
  const Frame frame{.opsets = model.opsets};
  std::exception_ptr first_failure;
  do {
    try {
      Model imported;
      Builder builder;
      Scope scope(importer, frame, model.graph, builder);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        scope.define(inputs[i].name, add_input(builder, inputs[i], shapes[i], imported.inputs));
      }
      for (const FixedInput& fixed : options.fixed) {
        scope.define(fixed.name, builder.constant(fixed.value));
      }
      const Items items = scope.import_nodes();
      Values outputs;
      for (std::size_t i = 0; i < items.size(); ++i) {
        outputs = joined(std::move(outputs),
                         add_output(builder, model.graph.outputs[i], items[i], imported.outputs));
      }
      imported.graph = std::move(builder).finish(outputs);
      return imported;
    } catch (const UserError&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  } while (importer.guesses.advance());
  std::rethrow_exception(first_failure);
}

Metadata properties_of(const ModelProto& model) {
  const auto standard = model.opsets.find("");
  Metadata properties = {
      {"producer_name", std::string(model.producer_name)},
      {"producer_version", std::string(model.producer_version)},
      {"graph_name", std::string(model.graph.name)},
      {"graph_description", std::string(model.graph.doc_string)},
      {"domain", std::string(model.domain)},
      {"description", std::string(model.doc_string)},
      {"model_version", model.model_version ? std::to_string(*model.model_version) : ""},
      {"opset", standard == model.opsets.end() ? "" : std::to_string(standard->second)},
  };
  std::erase_if(properties, [](const auto& property) { return property.second.empty(); });
  return properties;
}

std::set<std::string_view> initializer_names(const GraphProto& graph) {
  std::set<std::string_view> names;
  for (const TensorProto& tensor : graph.initializers) names.insert(tensor.name);
  return names;
}

DeclaredPort declared_port(const ValueInfoProto& info) {
  DeclaredPort port{.name = std::string(info.name),
                    .element_type = info.data_type,
                    .is_sequence = info.is_sequence,
                    .is_optional = info.is_optional};
  if (!info.shape) return port;
  std::vector<DeclaredPort::Axis>& shape = port.shape.emplace();
  for (const ValueInfoProto::Axis& axis : *info.shape)
    shape.push_back({axis.size, std::string(axis.label)});
  return port;
}

/// A node that has no name borrows the very bytes of an output's.
bool is_named(const NodeProto& node) {
  return std::ranges::none_of(
      node.outputs, [&](std::string_view output) { return output.data() == node.name.data(); });
}

/// Finds the external files of the tensors that a model reads.
class FileCollector {
 public:
  explicit FileCollector(const TensorReader& reader) : reader_(reader) {}

  void visit(const GraphProto& graph) {
    for (const TensorProto& initializer : graph.initializers) visit(initializer);
    for (const NodeProto& node : graph.nodes) visit(node.attributes);
  }

  void visit(const std::vector<AttributeProto>& attributes) {
    for (const AttributeProto& attribute : attributes) {
      if (attribute.tensor) visit(*attribute.tensor);
      if (attribute.graph) visit(*attribute.graph);
    }
  }

  void visit(const ModelProto& model) {
    visit(model.graph);
    for (const FunctionProto& function : model.functions) {
      visit(function.body);
      visit(function.defaults);
    }
  }

  /// Each with a location that names it.
  const std::set<std::pair<std::filesystem::path, std::string>>& files() const { return files_; }

 private:
  void visit(const TensorProto& tensor) {
    if (tensor.is_external) {
      const std::filesystem::path file = reader_.external_file(tensor);
      for (const auto& [key, value] : tensor.external_data) {
        if (key == "location") files_.emplace(file, value);
      }
    }
    if (!tensor.sparse) return;
    visit(tensor.sparse->values);
    visit(tensor.sparse->indices);
  }

  const TensorReader& reader_;
  std::set<std::pair<std::filesystem::path, std::string>> files_;
};

}  // namespace

ModelFile::ModelFile(std::filesystem::path path, MappedFile file, const ImportOptions& options)
    : path_(std::move(path)),
      file_(std::move(file)),
      options_(options),
      proto_(parse_model(file_.text())),
      tensors_(path_, file_) {
  add_definitions(proto_, options.operators, tensors_);
  cut_graph(proto_.graph, options.from, options.to);
}

Model ModelFile::import() const {
  if (proto_.graph.outputs.empty()) {
    throw UserError("the model has no outputs").with_hint("list its results in graph.output");
  }
  const std::vector<DeclaredInput> declared = inputs();
  check_names(declared, options_);
  Model model = import_graph(remaining(declared));
  model.sha256 = sha256(file_.bytes());
  model.properties = properties_of(proto_);
  for (const auto& [key, value] : proto_.metadata) model.metadata.emplace_back(key, value);
  return model;
}

std::vector<DeclaredInput> ModelFile::inputs() const {
  const std::set<std::string_view> constants = initializer_names(proto_.graph);
  const bool is_cut = !options_.from.empty() || !options_.to.empty();
  const auto used = is_cut ? tensors_in_use(proto_.graph) : std::set<std::string_view>{};

  std::vector<DeclaredInput> inputs;
  for (const ValueInfoProto& info : proto_.graph.inputs) {
    const bool is_fixed = std::ranges::count(options_.fixed, info.name, &FixedInput::name) > 0;
    if (constants.contains(info.name) && !is_fixed) continue;
    const bool is_cut_off = is_cut && !used.contains(info.name);
    const bool is_new = std::ranges::count(options_.from, info.name) > 0;
    DeclaredInput& input = inputs.emplace_back(is_cut_off ? declare_unused(info)
                                               : is_new   ? declare_cut(info)
                                                          : declare(info));
    assign_role(input, is_cut_off, options_);
  }
  return inputs;
}

std::vector<std::filesystem::path> ModelFile::files() const {
  check_declared_weights(proto_.graph);  // The caller is about to hash them.
  FileCollector collector(tensors_);
  collector.visit(proto_);
  std::vector<std::filesystem::path> files = {path_};
  for (const OperatorDefinition& definition : options_.operators) files.push_back(definition.body);
  for (const auto& [file, location] : collector.files()) {
    if (file != files.back()) files.push_back(file);
  }
  return files;
}

FileDetails ModelFile::details() const {
  FileCollector collector(tensors_);
  collector.visit(proto_);
  FileDetails details{.labelled_outputs = labelled_outputs(proto_.graph)};
  for (const auto& [file, location] : collector.files()) details.data_files[location] = file;
  const std::set<std::string_view> constants = initializer_names(proto_.graph);
  for (const ValueInfoProto& input : proto_.graph.inputs) {
    if (!constants.contains(input.name)) details.inputs.push_back(declared_port(input));
  }
  for (const ValueInfoProto& output : proto_.graph.outputs)
    details.outputs.push_back(declared_port(output));
  details.properties = properties_of(proto_);
  for (const auto& [key, value] : proto_.metadata) details.metadata.emplace_back(key, value);
  return details;
}

ModelNames ModelFile::names() const {
  ModelNames names;
  for (const ValueInfoProto& input : proto_.graph.inputs) {
    names.inputs.emplace(input.name);
    if (!input.shape) continue;
    for (const ValueInfoProto::Axis& axis : *input.shape) names.labels.emplace(axis.label);
  }
  for (const std::string_view name : tensor_names(proto_.graph)) names.tensors.emplace(name);
  return names;
}

std::vector<NodeResult> ModelFile::results() const {
  const std::set<std::string_view> used = tensors_in_use(proto_.graph);
  Schedules schedules;
  std::vector<NodeResult> results;
  for (const NodeProto* node : schedules.of(proto_.graph).nodes) {
    const std::vector<std::string_view> reads = schedules.names_read_by(*node);
    for (const std::string_view tensor : node->outputs) {
      if (tensor.empty() || !used.contains(tensor)) continue;
      results.push_back({std::string(tensor),
                         {std::string(node->name), std::string(node->op_type)},
                         {reads.begin(), reads.end()},
                         is_named(*node)});
    }
  }
  return results;
}

Model ModelFile::import_graph(const std::vector<DeclaredInput>& inputs) const {
  check_declared_weights(proto_.graph);
  Importer importer{Functions(proto_), tensors_};
  survey(proto_, importer.functions, importer.schedules);
  try {
    return search_guesses(importer, proto_, options_, inputs);
  } catch (NotConstant& error) {
    error.advise(inputs);
    throw;
  }
}

DeclaredInput ModelFile::declare_cut(const ValueInfoProto& info) const {
  const auto recorded = info.data_type == 0 ? std::nullopt : std::optional(declare(info));
  return cut_input(std::string(info.name), recorded, options_, [&](const ImportOptions& options) {
    const ModelFile before(path_, file_, options);
    return before.import_graph(remaining(before.inputs()));
  });
}

}  // namespace hardtack::onnx
