#include "run/inspect.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "driver/limits.h"
#include "ir/frame_properties.h"
#include "ir/print.h"
#include "support/sha256.h"
#include "support/suggest.h"

namespace hardtack {
namespace {

void collect_sources(const Graph& graph, std::set<const SourceNode*>& sources) {
  for (const auto& node : graph.nodes()) {
    if (node->as<op::Constant>() || node->as<op::Input>()) continue;
    for (const auto& source : node->origin) sources.insert(source.get());
    for (const Graph* body : bodies_of(node->op)) collect_sources(*body, sources);
  }
}

std::vector<OperatorCount> count_operators(const Graph& graph) {
  std::set<const SourceNode*> sources;
  collect_sources(graph, sources);
  std::map<std::string, std::int64_t> counts;
  for (const SourceNode* source : sources) ++counts[source->op_type];
  std::vector<OperatorCount> operators;
  operators.reserve(counts.size());
  for (const auto& [op_type, count] : counts) operators.push_back({op_type, count});
  std::stable_sort(
      operators.begin(), operators.end(),
      [](const OperatorCount& a, const OperatorCount& b) { return a.count > b.count; });
  return operators;
}

/// Treats axes that print alike as one, so that `broadcast(batch, batch)` reads as `batch`.
TensorType with_like_axes_merged(TensorType type, const std::vector<Dim>& symbols) {
  const auto first_like = [&](const Dim& atom) -> std::optional<Dim> {
    if (!atom.is_symbol()) return std::nullopt;
    for (const Dim& symbol : symbols) {
      if (to_string(symbol) == to_string(atom) && symbol.typical() == atom.typical()) return symbol;
    }
    return std::nullopt;
  };
  for (Dim& dim : type.shape) dim = dim.substitute(first_like);
  return type;
}

void summarize(const Port& port, TensorType type, std::vector<PortSummary>& summaries) {
  if (is_packed(port.kind)) type.shape.clear();
  if (port.kind != PortKind::shapes) summaries.push_back({port.name, std::move(type), port.kind});
}

std::string c_source(const ModelSource& source, const PlannedModel& planned) {
  Sha256 weights;
  planned.write_weights([&](std::span<const std::byte> piece) { weights.update(piece); });
  return planned.source(model_name(source), weights.hex());
}

/// Ends a compilation early, so that a stage can be seen even if a later one fails.
struct StageReached {
  std::string text;
};

}  // namespace

Inspection inspect(const ModelSource& source, const Target& target) {
  return inspect(source, target, CompiledModel(source, target));
}

Inspection inspect(const ModelSource& source, const Target& target, const CompiledModel& compiled) {
  const Model& model = compiled.model();
  Inspection result{.name = model_name(source),
                    .target = target.name,
                    .sha256 = model.sha256,
                    .properties = model.properties,
                    .metadata = model.metadata,
                    .operators = count_operators(model.graph),
                    .report = compiled.planned().report()};
  const Footprint footprint = compiled.planned().footprint();
  if (target.architecture.platform == Platform::bare_metal) result.microcontroller = footprint;
  result.misfit = find_misfit(footprint, target, allows_separate_weights(target));
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    summarize(model.inputs[i], model.graph.inputs()[i].type(), result.inputs);
  }
  for (PortSummary& input : result.inputs) {
    input.pixels = frame_format(model, input.name);
    input.preprocessing = frame_preprocessing(model, input.name);
  }
  const std::vector<Dim> symbols = input_symbols(model.graph);
  for (std::size_t i = 0; i < model.outputs.size(); ++i) {
    summarize(model.outputs[i], with_like_axes_merged(result.report.output_types[i], symbols),
              result.outputs);
  }
  for (StepReport& step : result.report.steps) {
    step.result = with_like_axes_merged(step.result, symbols);
    result.operations += step.operations.typical();
  }
  return result;
}

std::string print_stage(const ModelSource& source, const Target& target, const std::string& stage) {
  if (stage == "imported") return to_string(import_model(source.path, source.import).graph);

  std::vector<std::string> stages = {"imported"};
  const auto observe = [&](std::string_view name, const std::function<std::string()>& print) {
    if (name == stage) throw StageReached{print()};
    if (std::find(stages.begin(), stages.end(), name) == stages.end()) stages.emplace_back(name);
  };
  try {
    const CompiledModel compiled(source, target, observe);
    if (stage == "c") return c_source(source, compiled.planned());
  } catch (const StageReached& reached) {
    return reached.text;
  }
  throw UserError("there is no stage named \"{}\"", stage)
      .with_hint("{}the stages are, in order: {}, c", did_you_mean(stage, stages),
                 fmt::join(stages, ", "));
}

}  // namespace hardtack
