#include "driver/describe.h"

#include <algorithm>

#include "driver/calibration.h"
#include "driver/tuning.h"
#include "import/pixels/spelling.h"
#include "ir/frame_properties.h"
#include "support/files.h"
#include "support/sha256.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

std::string spell(const SizeRange& range) {
  if (range.min == range.max) return std::to_string(range.min);
  if (range.typical) return fmt::format("{}:{}:{}", range.min, *range.typical, range.max);
  return fmt::format("{}:{}", range.min, range.max);
}

std::string spell(const std::vector<SizeRange>& shape) {
  std::string text;
  for (const SizeRange& range : shape) text += (text.empty() ? "" : "x") + spell(range);
  return text;
}

void describe_pixels(const PixelInput& pixels, ManifestOptions& options) {
  const auto add = [&](std::vector<std::string>& list, const std::string& value) {
    if (!value.empty()) list.push_back(pixels.name + "=" + value);
  };
  add(options.pixels, spell(pixels.frame));
  add(options.model_pixels, spell(pixels.model));
  add(options.means, hardtack::spell(pixels.mean));
  add(options.scales, hardtack::spell(pixels.scale));
  add(options.resizes, spell(pixels.fit));
}

/// As the user gave them, and not as they were converted.
std::vector<std::string> chained_files(const ModelSource& source) {
  std::vector<std::string> names;
  auto converted = source.converted_pieces.begin();
  for (const ChainedModel& piece : source.import.chain) {
    const bool is_converted =
        converted != source.converted_pieces.end() && converted->path == piece.path;
    names.push_back((is_converted ? (converted++)->given_path() : piece.path).filename().string());
  }
  return names;
}

ManifestAxis describe_axis(const Dim& size, const std::string& label) {
  if (size.is_constant()) return {.extent = size.value()};
  const Interval range = size.range();
  return {.label = label,
          .min = std::max<std::int64_t>(range.min, 0),
          .typical = size.typical(),
          .max = range.max == Interval::highest ? std::nullopt : std::optional(range.max)};
}

ManifestPort describe_port(const Port& port, const TensorType& type) {
  ManifestPort described{.name = port.name, .dtype = type.dtype, .kind = port.kind};
  for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
    described.axes.push_back(describe_axis(type.shape[axis], port.labels.at(axis)));
  }
  return described;
}

ManifestStep describe_step(const StepReport& step) {
  ManifestStep described{.kernel = step.kernel,
                         .kind = step.kind,
                         .result = to_string(step.result.typical()),
                         .operations = step.operations.typical(),
                         .bytes = step.bytes.typical()};
  for (const auto& node : step.origin) described.nodes.push_back(to_string(Origin{node}));
  return described;
}

}  // namespace

ManifestOptions describe_options(const ModelSource& source, const BuildOptions& build) {
  const ImportOptions& import = source.import;
  ManifestOptions options{.precision = std::string(to_string(precision_of(source, build.target))),
                          .cc = build.cc};
  if (source.calibration && needs_calibration(source, build.target))
    options.calibration = sha256(print_record(*source.calibration));
  if (const std::optional<std::int64_t> bytes = source.weights_account_bytes)
    options.weights = fmt::format("accounts:{}", *bytes);
  if (build.separate_weights) options.weights = "separate";
  const Target target = target_for(source, build.target);
  if (target.architecture.platform == Platform::cuda) {
    options.cuda_arch = target.gpu.capabilities;
  } else if (target.architecture.platform != Platform::solana) {
    options.optimize = target.optimize_size ? "size" : "speed";
  }
  if (const Picks picks = picks_for(source, build.target); !picks.empty())
    options.tuning = sha256(print_tuning({{processor_of(build.target), picks}}));
  for (const auto& [input, shape] : import.shapes)
    options.shapes.push_back(input + "=" + spell(shape));
  for (const auto& [label, range] : import.dims) options.dims.push_back(label + "=" + spell(range));
  for (const FixedInput& fixed : import.fixed)
    options.fixed.push_back(fixed.name + "=" + fixed.text);
  options.plugins = build.plugins;
  options.from = import.from;
  options.to = import.to;
  for (const auto& [output, input] : import.states)
    options.states.push_back(fmt::format("{}={}", output, input));
  for (const auto& [domain, name, body] : import.operators) {
    options.operators.push_back(fmt::format("{}::{}={}", domain, name, body.filename().string()));
  }
  options.chain = chained_files(source);
  for (const PixelInput& pixels : import.pixels) describe_pixels(pixels, options);
  return options;
}

ManifestModel describe_model(const Model& model, const Report& report) {
  ManifestModel described{.model_sha256 = model.sha256,
                          .weights_bytes = report.weights_bytes,
                          .workspace_bytes = report.workspace_bytes,
                          .most_workspace_bytes = report.most_workspace_bytes,
                          .most_thread_bytes = report.most_thread_bytes,
                          .most_heap_bytes = report.most_heap_bytes};
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    described.inputs.push_back(describe_port(model.inputs[i], model.graph.inputs()[i].type()));
    described.inputs.back().pixels = frame_format(model, model.inputs[i].name);
  }
  for (std::size_t i = 0; i < model.outputs.size(); ++i) {
    described.outputs.push_back(describe_port(model.outputs[i], report.output_types[i]));
  }
  for (const Feedback& state : model.states) {
    described.inputs[state.input].fed_by = model.outputs[state.output].name;
  }
  for (const StepReport& step : report.steps) described.steps.push_back(describe_step(step));
  return described;
}

std::vector<ManifestFile> describe_files(const fs::path& folder) {
  std::vector<ManifestFile> files;
  for (const fs::path& path : files_under(folder)) {
    const MappedFile file(folder / path);
    files.push_back({path.string(), static_cast<std::int64_t>(file.size()), sha256(file.bytes())});
  }
  return files;
}

}  // namespace hardtack
