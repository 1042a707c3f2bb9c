#include "import/paddle/model_file.h"

#include <algorithm>

#include "import/cuts.h"
#include "import/foreign_formats.h"
#include "import/input_roles.h"
#include "import/input_shapes.h"
#include "import/paddle/lowering.h"
#include "support/sha256.h"

namespace hardtack::paddle {
namespace {

Program read_program(Format format, std::string_view bytes) {
  refuse_foreign_format(bytes, "a Paddle model");
  return format == Format::legacy ? read_legacy_program(bytes) : read_pir_program(bytes);
}

/// Paddle has no names for axes. The first is the batch, and a tensor of four axes is a picture,
/// whose channels come last only if that axis is fixed and short, and the second is not.
std::string axis_label(const std::string& input, const Extents& extents, int axis, bool is_first) {
  if (axis == 0) return "batch";
  if (extents.size() != 4) return fmt::format("{}_{}", input, axis);
  const auto is_colours = [&](int at) { return extents[at] >= 1 && extents[at] <= 4; };
  const Texts labels = is_colours(3) && !is_colours(1) ? Texts{"height", "width", "channels"}
                                                       : Texts{"channels", "height", "width"};
  return is_first ? labels[axis - 1] : fmt::format("{}_{}", input, labels[axis - 1]);
}

/// Paddle runs a model at any size that its operators take, so --shape may change recorded ones.
Extents loosened(Extents extents, const std::vector<SizeRange>* given) {
  if (given == nullptr || given->size() != extents.size()) return extents;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const SizeRange& range = (*given)[axis];
    if (range.min != extents[axis] || range.max != extents[axis]) extents[axis] = -1;
  }
  return extents;
}

/// An axis that is one of an input's has that one's label.
Port output_port(const std::string& name, Value value, const std::vector<Dim>& input_axes) {
  Port port{.name = name};
  for (const Dim& size : value.shape()) {
    const bool is_shared = size.is_symbol() && std::ranges::count(input_axes, size) > 0;
    port.labels.push_back(is_shared ? size.as_atom()->label : "");
  }
  return port;
}

Metadata properties_of(const Program& program) {
  Metadata properties = {{"producer_name", "PaddlePaddle"}};
  if (const std::int64_t version = program.version;
      program.format == Format::legacy && version > 0) {
    properties.emplace_back("producer_version", fmt::format("{}.{}.{}", version / 1'000'000,
                                                            version / 1000 % 1000, version % 1000));
  }
  return properties;
}

}  // namespace

ModelFile::ModelFile(Location location, MappedFile graph, const ImportOptions& options)
    : location_(std::move(location)),
      graph_(std::move(graph)),
      options_(options),
      program_(read_program(location_.format, graph_.text())) {
  if (!options.operators.empty()) {
    throw UserError("--op defines operators of ONNX models, and this is a Paddle model")
        .with_hint("cut the graph around the operator with --from and --to");
  }
  for (const std::string_view name : tensor_names(program_)) tensors_.emplace(name);
  cut_program(program_, options.from, options.to);
}

Model ModelFile::import() const {
  if (program_.outputs.empty()) {
    throw UserError("the model has no outputs")
        .with_hint("save it with paddle.jit.save() or paddle.static.save_inference_model()");
  }
  const std::vector<DeclaredInput> declared = inputs();
  check_names(declared, options_);
  const Parameters parameters(location_, program_);
  Model model = import_graph(remaining(declared), parameters);
  Sha256 hash;
  hash.update(graph_.bytes());
  for (const MappedFile& file : parameters.files()) hash.update(file.bytes());
  model.sha256 = hash.hex();
  model.properties = properties_of(program_);
  return model;
}

std::vector<DeclaredInput> ModelFile::inputs() const {
  const bool is_cut = !options_.from.empty() || !options_.to.empty();
  const auto used = is_cut ? tensors_in_use(program_) : std::set<std::string_view>{};
  std::vector<DeclaredInput> inputs;
  for (const std::string& name : program_.inputs) {
    const bool is_cut_off = is_cut && !used.contains(name);
    const bool is_new = std::ranges::count(options_.from, name) > 0;
    const std::optional<DeclaredInput> input = is_new ? declare_cut(name) : declare(name);
    if (!input && !is_cut_off) {
      throw UserError("the input '{}' is not a tensor of a supported type", name)
          .with_hint("hardtack takes dense tensors of bools, integers and floats");
    }
    inputs.push_back(input.value_or(DeclaredInput{.name = name}));
    assign_role(inputs.back(), is_cut_off, options_);
  }
  return inputs;
}

std::vector<std::filesystem::path> ModelFile::files() const {
  const Parameters checked(location_, program_);  // Before the caller hashes gigabytes.
  std::vector<std::filesystem::path> files = parameter_files(location_, program_);
  files.insert(files.begin(), location_.graph);
  return files;
}

FileDetails ModelFile::details() const {
  const auto port = [&](const std::string& name, const std::string& tensor) {
    DeclaredPort declared{.name = name};
    const RecordedType* type = program_.type_of(tensor);
    if (type == nullptr) return declared;
    declared.element_type = static_cast<int>(type->dtype.value_or(DType::untyped));
    std::vector<DeclaredPort::Axis>& shape = declared.shape.emplace();
    for (const std::int64_t size : type->extents) shape.push_back({.size = size});
    return declared;
  };
  FileDetails details{.properties = properties_of(program_)};
  for (const std::string& input : program_.inputs) details.inputs.push_back(port(input, input));
  for (const Output& output : program_.outputs) {
    details.outputs.push_back(port(output.name, output.tensor));
  }
  return details;
}

ModelNames ModelFile::names() const {
  ModelNames names{.tensors = tensors_};
  for (const std::string& name : program_.inputs) {
    names.inputs.insert(name);
    if (const std::optional<DeclaredInput> input = declare(name)) {
      names.labels.insert(input->labels.begin(), input->labels.end());
    }
  }
  return names;
}

std::vector<NodeResult> ModelFile::results() const {
  std::vector<NodeResult> results;
  for (const Node& node : program_.nodes) {
    const std::vector<std::string_view> reads = tensors_of(node.inputs);
    for (const std::string_view tensor : tensors_of(node.outputs)) {
      if (tensor.empty()) continue;
      results.push_back({std::string(tensor),
                         {std::string(name_of(node)), node.type},
                         {reads.begin(), reads.end()}});
    }
  }
  return results;
}

Model ModelFile::import_graph(const std::vector<DeclaredInput>& inputs,
                              const Parameters& parameters) const {
  const std::vector<std::optional<Shape>> shapes = input_shapes(inputs, options_);
  Model model;
  Builder builder;
  std::map<std::string, Value> values;
  std::vector<Dim> input_axes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = shapes[i].value();
    values[inputs[i].name] = builder.input({inputs[i].dtype, shape});
    model.inputs.push_back({inputs[i].name, inputs[i].labels});
    model.inputs.back().labels.resize(shape.size());
    input_axes.insert(input_axes.end(), shape.begin(), shape.end());
  }
  for (const FixedInput& fixed : options_.fixed) values[fixed.name] = builder.constant(fixed.value);
  const Values outputs = lower_program(builder, program_, parameters, std::move(values));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    model.outputs.push_back(output_port(program_.outputs[i].name, outputs[i], input_axes));
  }
  model.graph = std::move(builder).finish(outputs);
  return model;
}

std::optional<DeclaredInput> ModelFile::declare(const std::string& name) const {
  const RecordedType* type = program_.type_of(name);
  if (type == nullptr || !type->dtype) return std::nullopt;
  const auto first_picture = std::ranges::find_if(program_.inputs, [&](const std::string& other) {
    const RecordedType* recorded = program_.type_of(other);
    return recorded != nullptr && recorded->extents.size() == 4;
  });
  const bool is_first = first_picture == program_.inputs.end() || *first_picture == name;

  const Extents extents = loosened(type->extents, find_option(options_.shapes, name));
  DeclaredInput input{.name = name, .dtype = *type->dtype, .extents = extents};
  for (int axis = 0; axis < std::ssize(extents); ++axis) {
    input.labels.push_back(extents[axis] < 0 ? axis_label(name, type->extents, axis, is_first)
                                             : "");
  }
  return input;
}

DeclaredInput ModelFile::declare_cut(const std::string& name) const {
  return cut_input(name, declare(name), options_, [&](const ImportOptions& options) {
    const ModelFile before(location_, graph_, options);
    return before.import_graph(remaining(before.inputs()), Parameters(location_, program_));
  });
}

}  // namespace hardtack::paddle
