#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/report/report.h"
#include "package/accuracy_json.h"
#include "package/licence.h"
#include "run/statistics.h"

namespace hardtack::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null. All is
/// ASCII, so that no name can steer a terminal.
std::string dump(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

template <typename Items, typename Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json axis_json(const Dim& dim) {
  return dim.is_constant() ? Json(dim.value()) : Json(to_string(dim));
}

Json port_json(const std::string& name, const TensorType& type) {
  return {
      {"name", name}, {"type", to_string(type.dtype)}, {"shape", array_of(type.shape, axis_json)}};
}

Json tensor_json(const NamedTensor& named) { return port_json(named.name, named.tensor.type()); }

Json image_json(const BuiltImage& image) {
  return {{"layout", image.layout.string()},
          {"reference", image.reference},
          {"digest", image.digest},
          {"platforms", image.platforms}};
}

Json built_json(const Built& built) {
  const auto file_json = [&](const ManifestFile& file) -> Json {
    return {{"path", (built.folder / file.path).string()}, {"bytes", file.bytes}};
  };
  Json json = {{"name", built.model.name},
               {"target", built.target},
               {"precision", built.model.options.precision},
               {"folder", built.folder.string()},
               {"from_cache", built.from_cache},
               {"files", array_of(files_without_licence(built.model), file_json)}};
  if (built.image) json["image"] = image_json(*built.image);
  if (built.index) json["index"] = image_json(*built.index);
  if (built.model.accuracy) json["accuracy"] = *built.model.accuracy;
  if (const std::optional<ManifestProgram>& program = built.model.solana) {
    json["transactions"] = program->transactions;
    json["compute_units"] = program->compute_units;
    json["program_bytes"] = program->program_bytes;
    json["weights_accounts"] = program->weights_accounts;
    json["rent_lamports"] = program->rent_lamports;
    json["run_bytes"] = program->run_bytes;
    json["run_rent_lamports"] = program->run_rent_lamports;
  }
  return json;
}

Json output_json(const NamedTensor& output) {
  const Statistics values = statistics_of(output.tensor);
  const auto if_any = [&](double value) { return values.finite > 0 ? Json(value) : Json(); };
  Json json = tensor_json(output);
  json["min"] = if_any(values.min);
  json["mean"] = if_any(values.mean);
  json["max"] = if_any(values.max);
  json["not_finite"] = output.tensor.size() - values.finite;
  return json;
}

Json channel_json(const std::optional<WorstChannel>& channel) {
  if (!channel) return {};
  return {{"axis", channel->axis},
          {"index", channel->index},
          {"max_error", channel->max_error},
          {"relative_error", channel->relative_error}};
}

Json comparison_json(const Comparison& output) {
  Json json = port_json(output.output, output.type);
  json["passed"] = output.agrees();
  json["max_error"] = output.max_error;
  json["relative_error"] = output.relative_error;
  json["mismatches"] = output.mismatches;
  json["difference"] = text_or_null(output.difference);
  json["worst_channel"] = channel_json(output.worst_channel);
  json["warnings"] = output.warnings;
  return json;
}

Json first_difference_json(const std::optional<Diagnosis>& diagnosis) {
  if (!diagnosis || !diagnosis->first) return {};
  const FirstDifference& first = *diagnosis->first;
  return {{"node", first.node.name},
          {"op_type", first.node.op_type},
          {"tensor", comparison_json(first.result)},
          {"only_when_fused", first.only_when_fused},
          {"unfinished", text_or_null(first.unfinished)}};
}

Json with_cost(Json json, const std::optional<ChainCost>& cost) {
  if (!cost) return json;
  json["transactions"] = cost->transactions;
  json["compute_units"] = cost->compute_units;
  json["receipts"] = array_of(cost->receipts, [](const ChainCost::Receipt& receipt) -> Json {
    return {{"signature", text_or_null(receipt.signature)},
            {"compute_units", receipt.compute_units}};
  });
  return json;
}

Json distance_json(const Comparison& output) {
  return {{"name", output.output},
          {"max_error", output.max_error},
          {"relative_error", output.relative_error},
          {"worst_channel", channel_json(output.worst_channel)}};
}

Json reduction_json(const std::optional<Reduction>& reduction) {
  if (!reduction) return {};
  return {{"precision", to_string(reduction->precision)},
          {"exact", reduction->is_exact},
          {"distance_from_f32", array_of(reduction->from_original, distance_json)}};
}

Json check_json(const Check& check) {
  const Json json = {{"target", check.target},
                     {"ran_on", check.location.name},
                     {"emulated", check.location.emulated},
                     {"title", check.title},
                     {"passed", check.passed()},
                     {"inputs", array_of(check.inputs, tensor_json)},
                     {"outputs", array_of(check.outputs, comparison_json)},
                     {"unchecked", check.unchecked},
                     {"ties", or_null(check.ties)},
                     {"failure", text_or_null(check.failure)},
                     {"differs_from_evaluator",
                      check.diagnosis ? Json(check.diagnosis->differs_from_evaluator) : Json()},
                     {"first_difference", first_difference_json(check.diagnosis)},
                     {"reduced", reduction_json(check.reduction)}};
  return with_cost(json, check.cost);
}

Json rate_json(const Benchmark& benchmark, std::int64_t operations, double seconds) {
  return benchmark.at_typical_sizes ? Json(static_cast<double>(operations) / seconds / 1e9)
                                    : Json();
}

Json step_json(const ManifestStep& step) {
  return {{"kernel", step.kernel},         {"kind", step.kind},
          {"nodes", step.nodes},           {"result", step.result},
          {"operations", step.operations}, {"bytes", step.bytes}};
}

Json timed_steps_json(const Benchmark& benchmark) {
  const std::vector<double>& times = benchmark.timing.steps;
  const double total = std::accumulate(times.begin(), times.end(), 0.0);
  Json steps = Json::array();
  for (std::size_t i = 0; i < times.size(); ++i) {
    const ManifestStep& step = benchmark.built.model.steps.at(i);
    Json json = step_json(step);
    json["ms"] = times[i] * 1e3;
    json["share"] = times[i] / total;
    json["gflops"] = rate_json(benchmark, step.operations, times[i]);
    json["share_of_peak"] = or_null(benchmark.share_of_peak(step.operations, times[i]));
    json["share_of_bandwidth"] = or_null(benchmark.share_of_bandwidth(step.bytes, times[i]));
    steps.push_back(std::move(json));
  }
  return steps;
}

Json bounded_step_json(const ManifestStep& step) {
  Json json = step_json(step);
  json["most_compute_units"] = step.compute_units;
  return json;
}

Json planned_step_json(const StepReport& step) {
  std::vector<std::string> nodes;
  for (const auto& node : step.origin) nodes.push_back(to_string(Origin{node}));
  return step_json({step.kernel, step.kind, nodes, to_string(step.result),
                    step.operations.typical(), step.bytes.typical()});
}

Json summary_json(const PortSummary& port) {
  if (is_packed(port.kind)) {
    return {
        {"name", port.name}, {"type", to_string(port.type.dtype)}, {"kind", name_of(port.kind)}};
  }
  Json json = port_json(port.name, port.type);
  json["typical_shape"] = array_of(port.type.shape, [](const Dim& dim) { return dim.typical(); });
  if (!port.pixels.empty()) {
    json["pixels"] = port.pixels;
    json["preprocessing"] = port.preprocessing;
  }
  return json;
}

Json metadata_json(const Metadata& metadata) {
  Json json = Json::object();
  for (const auto& [key, value] : metadata) json[key] = value;
  return json;
}

Json location_json(const Location& location) {
  return {{"name", location.name}, {"emulated", location.emulated}};
}

Json flash_json(const std::optional<Footprint>& footprint) {
  if (!footprint) return {};
  return {{"bytes", footprint->flash()},
          {"weights_bytes", footprint->weights},
          {"estimated_code_bytes", footprint->code}};
}

Json ram_json(const std::optional<Footprint>& footprint) {
  if (!footprint) return {};
  const RunMemory run = footprint->firmware_run();
  return {{"bytes", footprint->ram()},        {"bounded", footprint->most.has_value()},
          {"workspace_bytes", run.workspace}, {"inputs_bytes", run.inputs},
          {"outputs_bytes", run.outputs},     {"estimated_stack_bytes", footprint->stack}};
}

Json target_json(const TargetSummary& summary) {
  return {{"name", summary.target.name},
          {"alias", text_or_null(summary.target.alias)},
          {"cpu", summary.target.cpu},
          {"triple", summary.target.architecture.triple},
          {"isa", summary.target.isa.name},
          {"kernel_sets", summary.kernel_sets()},
          {"kinds", summary.kinds},
          {"runs_here", !summary.locations.empty()},
          {"runs_on", array_of(summary.locations, location_json)},
          {"obstacle", text_or_null(summary.obstacle)}};
}

}  // namespace

std::string as_json(const std::vector<Built>& results) {
  return dump({{"models", array_of(results, built_json)}});
}

std::string as_json(const RunResult& result) {
  const Json json = {{"outputs", array_of(result.outputs, output_json)},
                     {"file", text_or_null(result.file)},
                     {"target", text_or_null(result.target)},
                     {"ran_on", result.location.name},
                     {"emulated", result.location.emulated}};
  return dump(with_cost(json, result.cost));
}

std::string as_json(const VerifyResult& result) {
  const VerifyOptions& options = result.options;
  return dump({{"passed", all_passed(result.checks)},
               {"reference", options.expect.empty() ? "evaluator" : "expected"},
               {"rtol", or_null(options.tolerance.rtol)},
               {"atol", or_null(options.tolerance.atol)},
               {"checks", array_of(result.checks, check_json)}});
}

std::string as_json(const Benchmark& benchmark) {
  const ManifestModel& model = benchmark.built.model;
  Json json = {{"name", model.name},
               {"target", benchmark.built.target},
               {"ran_on", benchmark.location.name},
               {"emulated", benchmark.location.emulated},
               {"threads", benchmark.threads},
               {"inputs", array_of(benchmark.inputs, tensor_json)}};
  if (benchmark.cost && model.solana) {
    json = with_cost(json, benchmark.cost);
    json["most_compute_units"] = model.solana->compute_units;
    json["steps"] = benchmark.layers ? array_of(model.steps, bounded_step_json) : Json::array();
    return dump(json);
  }
  const Timing& timing = benchmark.timing;
  json["runs"] = timing.runs;
  json["median_ms"] = timing.median * 1e3;
  json["min_ms"] = timing.fastest * 1e3;
  json["gflops"] = rate_json(benchmark, benchmark.operations(), timing.median);
  json["peak_gflops"] = timing.peak > 0 ? Json(timing.peak / 1e9) : Json();
  json["bandwidth_gb_per_s"] = timing.bandwidth > 0 ? Json(timing.bandwidth / 1e9) : Json();
  json["steps"] = timed_steps_json(benchmark);
  return dump(json);
}

std::string as_json(const Inspection& inspection) {
  const Report& report = inspection.report;
  Json operators = Json::object();
  for (const OperatorCount& entry : inspection.operators) operators[entry.op_type] = entry.count;
  return dump({{"name", inspection.name},
               {"target", inspection.target},
               {"sha256", inspection.sha256},
               {"properties", metadata_json(inspection.properties)},
               {"metadata", metadata_json(inspection.metadata)},
               {"inputs", array_of(inspection.inputs, summary_json)},
               {"outputs", array_of(inspection.outputs, summary_json)},
               {"operators", operators},
               {"operations", inspection.operations},
               {"kernels", report.kernels},
               {"weights_bytes", report.weights_bytes},
               {"workspace_bytes", report.workspace_bytes},
               {"scratch_bytes", report.scratch_bytes},
               {"live_bytes", report.live_bytes},
               {"flash", flash_json(inspection.microcontroller)},
               {"ram", ram_json(inspection.microcontroller)},
               {"fits", !inspection.misfit},
               {"misfit", or_null(inspection.misfit)},
               {"steps", array_of(report.steps, planned_step_json)}});
}

std::string as_json(const StageText& stage) {
  return dump({{"stage", stage.stage}, {"text", stage.text}});
}

std::string as_json(const std::vector<TargetSummary>& targets) {
  return dump({{"targets", array_of(targets, target_json)}});
}

}  // namespace hardtack::cli
