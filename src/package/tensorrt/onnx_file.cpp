#include "package/tensorrt/onnx_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <set>

#include "import/file_details.h"
#include "import/onnx/cut.h"
#include "import/onnx/schedule.h"
#include "import/onnx/wire.h"
#include "support/error.h"
#include "support/files.h"

namespace hardtack::tensorrt {
namespace {

namespace fs = std::filesystem;
using namespace onnx;

/// TensorRT's parser ignores the domain. This is where ONNX Runtime looks for plugins.
constexpr std::string_view plugin_domain = "trt.plugins";

std::string field(std::uint32_t number, std::string_view content) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(number, content.data(), content.size());
  return bytes;
}

std::string field(std::uint32_t number, std::int64_t value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_int64(number, value);
  return bytes;
}

std::string opset(std::string_view domain, std::int64_t version) {
  return field(model_field::opset, field(1, domain) + field(2, version));
}

std::string text_attribute(std::string_view name, std::string_view text) {
  constexpr auto type = static_cast<std::int64_t>(AttributeProto::Type::text);
  return field(node_field::attribute, field(1, name) + field(4, text) + field(20, type));
}

std::string plugin_node(const Plugin& plugin) {
  std::string node;
  for (const PluginPort& port : plugin.inputs) node += field(node_field::input, port.name);
  for (const PluginPort& port : plugin.outputs) node += field(node_field::output, port.name);
  node += field(node_field::name, plugin.type()) + field(node_field::op_type, plugin.type());
  node += text_attribute("sha256", plugin.files.description.source_sha256);
  return field(graph_field::node, node + field(node_field::domain, plugin_domain));
}

/// TensorRT takes axes of one name to be equal, so each gets its own.
std::string value_info(const PluginPort& port) {
  std::string shape;
  for (int axis = 0; axis < port.type.rank(); ++axis) {
    const Dim& size = port.type.shape[axis];
    shape += field(1, size.is_constant() ? field(1, size.value())
                                         : field(2, fmt::format("{}_{}", port.name, axis)));
  }
  const std::string tensor = field(1, static_cast<std::int64_t>(port.type.dtype)) + field(2, shape);
  return field(1, port.name) + field(2, field(1, tensor));
}

/// Gives external data names that begin with the new model's. Those that the original chose could
/// be any other file's in the folder.
class DataMover {
 public:
  DataMover(const fs::path& original, fs::path file)
      : sources_(file_details(original).data_files), file_(std::move(file)) {}

  std::string move_data(std::string model) {
    return sources_.empty() ? std::move(model) : visit(Kind::model, model);
  }

 private:
  enum class Kind : std::uint8_t { model, function, graph, node, attribute, sparse, tensor, entry };

  /// What a field holds, if a tensor's location may be in it.
  static std::optional<Kind> kind_in(Kind outer, std::uint32_t number) {
    using enum Kind;
    static const std::map<std::pair<Kind, std::uint32_t>, Kind> kinds = {
        {{model, 7}, graph},         {{model, 25}, function},   {{function, 7}, node},
        {{function, 11}, attribute}, {{graph, 1}, node},        {{graph, 5}, tensor},
        {{graph, 15}, sparse},       {{node, 5}, attribute},    {{attribute, 5}, tensor},
        {{attribute, 6}, graph},     {{attribute, 22}, sparse}, {{sparse, 1}, tensor},
        {{sparse, 2}, tensor},       {{tensor, 13}, entry}};
    const auto found = kinds.find({outer, number});
    return found == kinds.end() ? std::nullopt : std::optional(found->second);
  }

  std::string visit(Kind kind, std::string_view message) {
    if (kind == Kind::entry) return move_entry(message);
    std::string copy;
    for (const WireField& part : wire_fields(message)) {
      if (const std::optional<Kind> inner = kind_in(kind, part.number)) {
        copy += field(part.number, visit(*inner, part.content));
      } else {
        copy += part.whole;
      }
    }
    return copy;
  }

  std::string move_entry(std::string_view entry) {
    const auto source = sources_.find(std::string(single_field(entry, pair_field::value)));
    if (single_field(entry, pair_field::key) != "location" || source == sources_.end())
      return std::string(entry);
    const std::string suffix = names_.empty() ? ".data" : fmt::format(".data.{}", names_.size());
    const auto [name, is_new] = names_.emplace(source->second, file_.filename().string() + suffix);
    if (is_new) copy_file_atomically(source->second, file_.parent_path() / name->second);
    return field(pair_field::key, "location") + field(pair_field::value, name->second);
  }

  std::map<std::string, fs::path> sources_;
  fs::path file_;
  std::map<fs::path, std::string> names_;
};

/// Edits `graph`, and gives the nodes that it then needs, in an order in which they can run.
std::string replace_nodes(GraphProto& graph, std::string_view message,
                          std::span<const Plugin> plugins) {
  std::map<std::size_t, const Plugin*> placed;
  for (const Plugin& plugin : plugins) {
    for (const std::size_t position : plugin.replaces) graph.nodes[position] = {};
    NodeProto& node = graph.nodes[plugin.replaces.back()];
    for (const PluginPort& port : plugin.inputs) node.inputs.emplace_back(port.name);
    for (const PluginPort& port : plugin.outputs) node.outputs.emplace_back(port.name);
    placed[plugin.replaces.back()] = &plugin;
  }
  const std::vector<std::string_view> originals = repeated_field(message, graph_field::node);
  std::string nodes;
  Schedules schedules;
  for (const NodeProto* node : schedules.of(graph).nodes) {
    const std::size_t position = node - graph.nodes.data();
    nodes += placed.contains(position) ? plugin_node(*placed[position])
                                       : field(graph_field::node, originals[position]);
  }
  return nodes;
}

/// The tensor that a field of a graph defines or describes, other than as an output.
std::optional<std::string_view> tensor_named_by(const WireField& part) {
  constexpr std::uint32_t tensor_name = 8;
  switch (part.number) {
    case graph_field::initializer: return single_field(part.content, tensor_name);
    case graph_field::sparse_initializer:
      return single_field(single_field(part.content, 1), tensor_name);
    case graph_field::input:
    case graph_field::value_info: return single_field(part.content, 1);
    default: return std::nullopt;
  }
}

std::string edit_graph(GraphProto& graph, std::string_view message,
                       std::span<const FixedInput> fixed, std::span<const Plugin> plugins) {
  std::string edited = replace_nodes(graph, message, plugins);
  const std::set<std::string_view> used = tensors_in_use(graph);
  // Callers still give the inputs that nothing reads.
  std::set<std::string_view> arguments;
  for (const ValueInfoProto& input : graph.inputs) arguments.insert(input.name);
  for (const TensorProto& initializer : graph.initializers) arguments.erase(initializer.name);
  for (const FixedInput& input : fixed) {
    arguments.erase(input.name);
    if (!used.contains(input.name)) continue;
    throw UserError("--fix names '{}', which nodes outside the plugins read too", input.name)
        .with_hint("name those with --plugin as well, or make it a constant in the model's file");
  }
  for (const WireField& part : wire_fields(message)) {
    const std::optional<std::string_view> tensor = tensor_named_by(part);
    const bool is_dead = tensor && !used.contains(*tensor) && !arguments.contains(*tensor);
    if (part.number != graph_field::node && !is_dead) edited += part.whole;
  }
  return edited;
}

}  // namespace

void write_lone_node(const Plugin& plugin, const fs::path& file) {
  // As old as JetPack 4's parser.
  constexpr std::int64_t ir_version = 7;
  constexpr std::int64_t standard_opset = 13;
  std::string graph = plugin_node(plugin) + field(graph_field::name, plugin.files.name);
  std::set<std::string> names;
  const auto declare = [&](std::uint32_t list, const PluginPort& port) {
    graph += field(list, value_info(port));
    if (names.insert(port.name).second) return;
    throw UserError("the output '{}' is an input or another output too", port.name)
        .with_hint("give each output a name of its own, with an Identity node");
  };
  for (const PluginPort& port : plugin.inputs) declare(graph_field::input, port);
  for (const PluginPort& port : plugin.outputs) declare(graph_field::output, port);
  write_file(file, field(model_field::ir_version, ir_version) +
                       field(model_field::producer, "hardtack") + field(model_field::graph, graph) +
                       opset("", standard_opset) + opset(plugin_domain, 1));
}

void write_with_plugins(const fs::path& original, std::span<const FixedInput> fixed,
                        std::span<const Plugin> plugins, const fs::path& file) {
  const MappedFile mapped(original);
  ModelProto model = parse_model(mapped.text());
  std::string edited;
  for (const WireField& part : wire_fields(mapped.text())) {
    if (part.number != model_field::graph) edited += part.whole;
  }
  if (!model.opsets.contains(plugin_domain)) edited += opset(plugin_domain, 1);
  const std::string_view graph = single_field(mapped.text(), model_field::graph);
  edited += field(model_field::graph, edit_graph(model.graph, graph, fixed, plugins));
  write_file(file, DataMover(original, file).move_data(std::move(edited)));
}

}  // namespace hardtack::tensorrt
