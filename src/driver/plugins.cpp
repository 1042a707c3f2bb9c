#include "driver/plugins.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "driver/back_end.h"
#include "driver/compiled_model.h"
#include "driver/limits.h"
#include "import/input_shapes.h"
#include "import/model_path.h"
#include "import/onnx/pieces.h"
#include "ops/shapes.h"
#include "package/tensorrt/plugin.h"
#include "support/error.h"
#include "support/sha256.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;
using onnx::Piece;
using tensorrt::Plugin;

constexpr std::string_view needer = "a TensorRT plugin";

/// The rest of the model stays as its file has it.
void check_can_be_cut(const ModelSource& source) {
  if (is_paddle_model(source.path)) {
    throw UserError(
        "--plugin is for ONNX and PyTorch models, since TensorRT reads the rest as ONNX")
        .with_hint("leave it out, and the whole model becomes one plugin");
  }
  for (const std::string_view option : changing_flags(source.import)) {
    if (option == "--fix" || option == "--op") continue;
    throw UserError("--plugin cannot go with {}: the rest of the model stays as it is", option)
        .with_hint("leave out --plugin, and all that {} makes becomes one plugin", option);
  }
}

bool is_unbounded(const Dim& size) {
  return std::ranges::any_of(size.symbols(),
                             [](const Dim& symbol) { return symbol.range().max >= max_axis_size; });
}

/// An axis of a piece's input, which takes every size that the model can give it.
Dim own_axis(const Dim& size, const std::string& label) {
  const std::int64_t least = std::clamp<std::int64_t>(size.range().min, 0, max_axis_size);
  const std::int64_t most =
      is_unbounded(size) ? max_axis_size : std::clamp(size.range().max, least, max_axis_size);
  if (least == most) return least;
  return Dim::symbol(size.is_symbol() ? size.as_atom()->label : label, {least, most},
                     std::clamp(size.typical(), least, most));
}

/// Makes a model of each piece.
class Cutter {
 public:
  Cutter(const ModelSource& source, const std::vector<Piece>& pieces) : source_(source) {
    for (const Piece& piece : pieces) cuts_.insert(piece.inputs.begin(), piece.inputs.end());
    std::vector<std::string> unknown;
    for (const std::string& tensor : cuts_) {
      if (find_option(source.import.shapes, tensor) == nullptr) unknown.push_back(tensor);
    }
    for (const std::string& input : model_names(source.path).inputs) cuts_.erase(input);
    // An operator that only TensorRT has hides the shapes after it, but not the others.
    if (unknown.empty() || find_shapes(unknown)) return;
    for (const std::string& tensor : unknown) find_shapes({tensor});
  }

  ModelSource cut(const Piece& piece, const std::string& name) const {
    ModelSource source = source_;
    source.name = name;
    source.import = options_from(piece.inputs);
    source.import.to = piece.outputs;
    for (const std::string& tensor : piece.inputs) {
      const auto found = shapes_.find(tensor);
      if (found == shapes_.end()) continue;
      Shape shape;
      for (const Dim& size : found->second)
        shape.push_back(own_axis(size, fmt::format("{}_{}", tensor, shape.size())));
      source.import.fed_shapes.emplace_back(tensor, shape);
    }
    return source;
  }

 private:
  /// --shape may name a tensor that only some pieces have as an input.
  ImportOptions options_from(const std::vector<std::string>& tensors) const {
    ImportOptions options = source_.import;
    options.from = tensors;
    std::erase_if(options.shapes, [&](const auto& shape) {
      return cuts_.contains(shape.first) && std::ranges::count(tensors, shape.first) == 0;
    });
    return options;
  }

  /// Imports the model as far as these tensors. If that fails, they have what the file records.
  bool find_shapes(const std::vector<std::string>& tensors) {
    ImportOptions options = options_from({});
    options.to = tensors;
    Model before;
    try {
      before = import_model(source_.path, options);
    } catch (const UserError&) {
      return false;
    }
    for (std::size_t i = 0; i < before.outputs.size(); ++i) {
      const Shape& shape = before.graph.outputs()[i].shape();
      if (std::ranges::any_of(shape, is_unbounded)) check_bounds(before, needer);
      shapes_[before.outputs[i].name] = shape;
    }
    return true;
  }

  const ModelSource& source_;
  std::set<std::string> cuts_;  ///< The inputs of pieces that are not the model's.
  std::map<std::string, Shape> shapes_;
};

/// TensorRT sets the workspace aside when it builds an engine.
void check_workspace(const Plugin& plugin) {
  if (plugin.files.description.most_workspace_bytes) return;
  throw UserError("the workspace of {} has no bound", plugin.type())
      .with_hint("narrow its sizes with --dim or --shape");
}

Plugin check_piece(const ModelSource& source, const Piece& piece) {
  Model model = import_model(source.path, source.import);
  try {
    // No --dim reaches these axes, or they would have their bounds by now.
    for (Port& input : model.inputs) std::ranges::fill(input.labels, "");
    check_bounds(model, needer);
    Plugin plugin = tensorrt::plugin_for(model);
    plugin.replaces = piece.positions;
    return plugin;
  } catch (Error& error) {
    error.add_context(fmt::format("the plugin for '{}' ({})", piece.last.name, piece.last.op_type));
    throw;
  }
}

/// The pieces together, as the manifest gives them.
ManifestModel describe_pieces(const std::string& name, const std::vector<Plugin>& plugins) {
  const ManifestModel& first = plugins.front().files.description;
  ManifestModel all{.name = name,
                    .model_sha256 = first.model_sha256,
                    .hardtack_version = first.hardtack_version,
                    .isa = first.isa};
  const auto append = [](auto& list, const auto& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  std::string hashes;
  for (const Plugin& plugin : plugins) {
    const ManifestModel& piece = plugin.files.description;
    hashes += piece.source_sha256;
    append(all.inputs, piece.inputs);
    append(all.outputs, piece.outputs);
    all.weights_bytes += piece.weights_bytes;
    all.workspace_bytes = std::max(all.workspace_bytes, piece.workspace_bytes);
    all.most_workspace_bytes = std::max(all.most_workspace_bytes, piece.most_workspace_bytes);
  }
  all.source_sha256 = sha256(hashes);
  return all;
}

ModelFiles build_whole(const HashedModel& model, const Target& target, const Toolchain* toolchain,
                       const fs::path& folder, const StepReporter& report) {
  Plugin plugin;
  {
    const Model imported = load_model(model.source(), target);
    check_bounds(imported, needer);  // First, since with bounds more sizes are formulas.
    plugin = tensorrt::plugin_for(imported);
  }
  ModelFiles files = build_model(model, target, toolchain, false, folder, report);
  plugin.files = files;
  check_workspace(plugin);
  files.plugins = std::make_shared<const std::vector<Plugin>>(1, plugin);
  return files;
}

}  // namespace

ModelFiles build_plugins(const HashedModel& model, std::span<const std::string> nodes,
                         const Target& target, const Toolchain* toolchain, const fs::path& folder,
                         const StepReporter& report) {
  if (nodes.empty()) return build_whole(model, target, toolchain, folder, report);
  const ModelSource& whole = model.source();
  check_can_be_cut(whole);
  report("Finding the pieces of " + model.name());
  const std::vector<Piece> pieces = onnx::find_pieces(whole.path, nodes, whole.import.fixed);
  const Cutter cutter(whole, pieces);

  // All are checked before any is compiled.
  std::vector<ModelSource> sources;
  std::vector<Plugin> plugins;
  sources.reserve(pieces.size());
  plugins.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    sources.push_back(cutter.cut(piece, fmt::format("{}_{}", model.name(), sources.size())));
    plugins.push_back(check_piece(sources.back(), piece));
  }
  if (toolchain != nullptr) toolchain->check_suits_target();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    ModelFiles& files = plugins[i].files = {.name = sources[i].name, .folder = folder};
    report("Optimising " + files.name);
    files.description =
        back_end_of(target).build({sources[i], target, toolchain, false, files, report});
    check_workspace(plugins[i]);
  }

  ModelFiles files{model.name(), folder, describe_pieces(model.name(), plugins)};
  if (toolchain != nullptr) files.description.compiler = toolchain->version();
  files.plugins = std::make_shared<const std::vector<Plugin>>(std::move(plugins));
  return files;
}

}  // namespace hardtack
