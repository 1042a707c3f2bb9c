#include "import/onnx/model_file.h"

#include <exception>
#include <set>

#include "import/input_shapes.h"
#include "import/onnx/ports.h"
#include "import/onnx/scope.h"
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

Model import_graph(Importer& importer, const ModelProto& model,
                   const std::vector<DeclaredInput>& inputs,
                   const std::vector<std::optional<Shape>>& shapes) {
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
      {"domain", std::string(model.domain)},
      {"description", std::string(model.doc_string)},
      {"model_version", model.model_version ? std::to_string(model.model_version) : ""},
      {"opset", standard == model.opsets.end() ? "" : std::to_string(standard->second)},
  };
  std::erase_if(properties, [](const auto& property) { return property.second.empty(); });
  return properties;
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

  const std::set<std::filesystem::path>& files() const { return files_; }

 private:
  void visit(const TensorProto& tensor) {
    if (tensor.is_external) files_.insert(reader_.external_file(tensor));
    if (!tensor.sparse) return;
    visit(tensor.sparse->values);
    visit(tensor.sparse->indices);
  }

  const TensorReader& reader_;
  std::set<std::filesystem::path> files_;
};

}  // namespace

ModelFile::ModelFile(std::filesystem::path path, MappedFile file)
    : path_(std::move(path)), file_(std::move(file)), proto_(parse_model(file_.text())) {}

Model ModelFile::import(const ImportOptions& options) const {
  if (proto_.graph.outputs.empty()) {
    throw UserError("the model has no outputs").with_hint("list its results in graph.output");
  }
  Importer importer{Functions(proto_), TensorReader(path_, file_)};
  survey(proto_, importer.functions, importer.schedules);
  const std::vector<DeclaredInput> declared = inputs();
  Model model = import_graph(importer, proto_, declared, input_shapes(declared, options));
  model.sha256 = sha256(file_.bytes());
  model.properties = properties_of(proto_);
  for (const auto& [key, value] : proto_.metadata) model.metadata.emplace_back(key, value);
  return model;
}

std::vector<DeclaredInput> ModelFile::inputs() const {
  std::set<std::string_view> constants;
  for (const TensorProto& tensor : proto_.graph.initializers) constants.insert(tensor.name);
  std::vector<DeclaredInput> inputs;
  for (const ValueInfoProto& info : proto_.graph.inputs) {
    if (!constants.contains(info.name)) inputs.push_back(declare(info));
  }
  return inputs;
}

std::vector<std::filesystem::path> ModelFile::files() const {
  const TensorReader reader(path_, file_);
  FileCollector collector(reader);
  collector.visit(proto_.graph);
  for (const FunctionProto& function : proto_.functions) {
    collector.visit(function.body);
    collector.visit(function.defaults);
  }
  std::vector<std::filesystem::path> files = {path_};
  files.insert(files.end(), collector.files().begin(), collector.files().end());
  return files;
}

}  // namespace hardtack::onnx
