#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "cli/report/accuracy.h"
#include "cli/report/chain_costs.h"
#include "cli/report/images.h"
#include "cli/report/report.h"
#include "cli/report/table.h"
#include "ops/shapes.h"
#include "run/data/numbers.h"
#include "run/statistics.h"
#include "support/saturating.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

/// "float32[batch, 10]", with NumPy's name for the type, since that is what users hold.
std::string describe(const TensorType& type) { return fmt::format("{}{}", type.dtype, type.shape); }

std::string describe_shapes(const NamedTensors& tensors) {
  std::vector<std::string> items;
  for (const NamedTensor& named : tensors) {
    items.push_back(fmt::format("{} {}", printable(named.name), to_string(named.tensor.extents())));
  }
  return items.empty() ? "no inputs" : fmt::format("{}", fmt::join(items, ", "));
}

std::string summarise(const Tensor& tensor) {
  constexpr std::int64_t few = 10;
  if (tensor.size() == 0) return "empty";
  if (tensor.size() <= few) {
    std::vector<std::string> elements;
    for (std::int64_t i = 0; i < tensor.size(); ++i) {
      elements.push_back(is_float(tensor.dtype()) ? fmt::format("{:.5g}", tensor.double_at(i))
                                                  : format_element(tensor, i));
    }
    return fmt::format("{}", fmt::join(elements, " "));
  }
  const Statistics values = statistics_of(tensor);
  if (values.finite == 0) return "no finite value";
  std::string text =
      fmt::format("min {:.5g}, mean {:.5g}, max {:.5g} at {}", values.min, values.mean, values.max,
                  to_string(position_of(values.argmax, tensor.extents())));
  if (values.finite < tensor.size()) {
    text += fmt::format("; {} NaN or infinite", tensor.size() - values.finite);
  }
  return text;
}

std::string describe_error(const Comparison& output, bool is_exact) {
  if (is_exact && output.agrees()) return "exact";
  if (!is_float(output.type.dtype)) return output.agrees() ? "exact" : "";
  return fmt::format("error {:.1e}", output.relative_error);
}

std::string describe_channel(const std::optional<WorstChannel>& channel) {
  if (!channel || channel->max_error == 0) return "";
  return fmt::format("worst channel {:.1e} (index {} of axis {})", channel->relative_error,
                     channel->index, channel->axis);
}

/// The host has only one place to run.
std::string describe_place(const std::string& target, const Location& location) {
  if (target == "host" && location.name == this_machine) return target;
  return printable(fmt::format("{} ({})", target, location.name));
}

std::string describe(const Diagnosis& diagnosis) {
  if (!diagnosis.differs_from_evaluator) {
    return "  the compiled model and the evaluator agree, and both differ from what you expected:\n"
           "  check the inputs and the tolerance; if they are right, the model was imported "
           "wrongly\n";
  }
  if (!diagnosis.first)
    return "  the compiled model differs from the evaluator in no node's result\n";
  const FirstDifference& first = *diagnosis.first;
  std::string text = fmt::format(
      "  the compiled model {} from the evaluator at node \"{}\" ({})\n    tensor \"{}\": {}\n",
      first.unfinished.empty() ? "first differs" : "differs", printable(first.node.name),
      printable(first.node.op_type), printable(first.result.output), first.result.difference);
  if (!first.unfinished.empty()) {
    text += fmt::format("    an earlier node may too, as the search stopped: {}\n",
                        printable(first.unfinished));
  }
  if (first.only_when_fused) {
    text +=
        "    making the tensors before it outputs hides the fault: it may lie in a node fused with "
        "this one\n";
  }
  if (diagnosis.has_state)
    text += "    over many steps, the error may have come through the state\n";
  return text;
}

bool is_exact(const Check& check) { return check.reduction && check.reduction->is_exact; }

std::string describe(const Reduction& reduction) {
  Table table("<<<");
  for (const Comparison& output : reduction.from_original) {
    table.add({output.output,
               is_float(output.type.dtype)
                   ? describe_error(output, false)
                   : fmt::format("{} of its elements differ", output.mismatches),
               describe_channel(output.worst_channel)});
  }
  return fmt::format("  how far {} is from f32, which does not count:\n{}",
                     to_string(reduction.precision), table.text("    "));
}

std::string describe(const Check& check) {
  Table table("<<<<<");
  std::string notes;
  const auto note = [&](std::string_view label, const std::string& name, const std::string& text) {
    notes += fmt::format("  {}: output \"{}\": {}\n", label, printable(name), text);
  };
  for (const Comparison& output : check.outputs) {
    table.add({output.agrees() ? "ok" : "FAIL", output.output, describe(output.type),
               describe_error(output, is_exact(check)), describe_channel(output.worst_channel)});
    if (!output.agrees()) note("difference", output.output, output.difference);
    for (const std::string& warning : output.warnings) note("warning", output.output, warning);
  }
  for (const std::string& name : check.unchecked) {
    note("warning", name, "nothing is expected of it, so it was not checked");
  }
  if (!check.failure.empty()) {
    notes += fmt::format("  FAIL  {}\n", printable(check.failure));
  }
  if (check.ties) {
    notes += fmt::format("  the evaluator checked every rounding, and followed the model at {}\n",
                         counted(*check.ties, "tie"));
  }
  if (check.diagnosis) notes += describe(*check.diagnosis);
  if (check.reduction) notes += describe(*check.reduction);
  if (check.cost) notes += fmt::format("  {}\n", describe_cost(*check.cost));
  return fmt::format("{}, {}: {}\n{}{}", describe_place(check.target, check.location),
                     printable(check.title), describe_shapes(check.inputs), table.text("  "),
                     notes);
}

std::string describe(const Tolerance& tolerance) {
  if (!tolerance.rtol && !tolerance.atol) {
    return fmt::format("{:.0e} of the largest value", default_tolerance);
  }
  return fmt::format("rtol {} and atol {}", tolerance.rtol.value_or(0), tolerance.atol.value_or(0));
}

std::string describe_rate(std::int64_t operations, double seconds) {
  if (operations == 0 || seconds <= 0) return "";
  return fmt::format("{:.1f}", static_cast<double>(operations) / seconds / 1e9);
}

/// Of one step, or of all the steps of a kind.
struct Work {
  double seconds = 0;
  std::int64_t operations = 0;
  std::int64_t bytes = 0;
};

std::string describe_share(std::optional<double> share) {
  return share && *share > 0 ? fmt::format("{:.0f}%", 100 * *share) : "";
}

/// The cells of a row: its label, its time, its share of `total`, and how near the limits it runs.
std::vector<std::string> describe_work(const Benchmark& benchmark, const std::string& label,
                                       const Work& work, double total) {
  const std::optional<double> traffic = benchmark.share_of_bandwidth(work.bytes, work.seconds);
  return {label,
          format_seconds(work.seconds),
          fmt::format("{:.1f}%", total > 0 ? 100 * work.seconds / total : 0),
          describe_rate(benchmark.at_typical_sizes ? work.operations : 0, work.seconds),
          describe_share(benchmark.share_of_peak(work.operations, work.seconds)),
          traffic > 1.0 ? ">100%" : describe_share(traffic)};
}

std::string describe_limits(const Timing& timing) {
  std::string text;
  if (timing.peak > 0)
    text += fmt::format("  the processor peaks at {:.1f} GFLOP/s\n", timing.peak / 1e9);
  if (timing.bandwidth > 0)
    text += fmt::format("  main memory is read at {:.1f} GB/s\n", timing.bandwidth / 1e9);
  return text;
}

std::string describe_steps(const Benchmark& benchmark) {
  const std::vector<double>& times = benchmark.timing.steps;
  const double total = std::accumulate(times.begin(), times.end(), 0.0);
  Table steps(">>>>>><<<");
  steps.add(
      {"step", "time", "share", "GFLOP/s", "of peak", "of bandwidth", "kind", "result", "from"});
  std::map<std::string, Work> by_kind;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const ManifestStep& step = benchmark.built.model.steps.at(i);
    std::vector<std::string> cells =
        describe_work(benchmark, std::to_string(i), {times[i], step.operations, step.bytes}, total);
    cells.insert(cells.end(), {step.kind, step.result, describe_nodes(step.nodes)});
    steps.add(cells);
    Work& sum = by_kind[step.kind];
    sum = {sum.seconds + times[i], sum.operations + step.operations, sum.bytes + step.bytes};
  }
  std::multimap<double, std::string, std::greater<>> slowest_first;
  for (const auto& [kind, work] : by_kind) slowest_first.emplace(work.seconds, kind);
  Table kinds("<>>>>>");
  kinds.add({"kind", "time", "share", "GFLOP/s", "of peak", "of bandwidth"});
  for (const auto& [seconds, kind] : slowest_first)
    kinds.add(describe_work(benchmark, kind, by_kind.at(kind), total));
  return steps.text() + "\n" + kinds.text() + "\n";
}

std::string describe(const std::vector<PortSummary>& ports) {
  Table table("<<<");
  for (const PortSummary& port : ports) {
    table.add({port.name,
               is_packed(port.kind) ? fmt::format("{} of {}", name_of(port.kind), port.type.dtype)
                                    : describe(port.type),
               port.pixels.empty() ? "" : fmt::format("{}, {}", port.pixels, port.preprocessing)});
  }
  return table.text("  ");
}

std::string describe_dimensions(const std::vector<PortSummary>& inputs) {
  std::vector<std::vector<std::string>> rows;
  for (const PortSummary& input : inputs) {
    for (const Dim& dim : input.type.shape) {
      if (dim.is_constant()) continue;
      const Interval range = dim.range();
      const std::vector<std::string> row = {to_string(dim),
                                            range.max >= max_axis_size
                                                ? fmt::format("{} or more", range.min)
                                                : fmt::format("{} to {}", range.min, range.max),
                                            fmt::format("typically {}", dim.typical())};
      if (std::find(rows.begin(), rows.end(), row) == rows.end()) rows.push_back(row);
    }
  }
  Table table("<<<");
  for (const std::vector<std::string>& row : rows) table.add(row);
  return table.text("  ");
}

std::string describe(const std::vector<OperatorCount>& operators) {
  Table table("><");
  for (const OperatorCount& entry : operators)
    table.add({std::to_string(entry.count), entry.op_type});
  return table.text("  ");
}

std::string describe_costs(const Inspection& inspection) {
  const Report& report = inspection.report;
  Table table("<<");
  table.add({"work", fmt::format("{} in {}, by {}", format_operations(inspection.operations),
                                 counted(std::ssize(report.steps), "step"),
                                 counted(report.kernels, "kernel"))});
  table.add({"weights", format_bytes(report.weights_bytes)});
  table.add({"workspace",
             fmt::format("{} ({} of tensors alive at once, {} of scratch)",
                         format_bytes(report.workspace_bytes), format_bytes(report.live_bytes),
                         format_bytes(report.scratch_bytes))});
  return table.text("  ");
}

std::string describe_fastest(const std::vector<Location>& locations) {
  if (locations.empty()) return "no";
  return locations.front().name == this_machine ? "yes" : "yes: " + locations.front().name;
}

std::string describe(const Footprint& footprint) {
  const RunMemory run = footprint.most.value_or(footprint.typical);
  Table table("<<");
  table.add({"flash", fmt::format("{} ({} of weights, and an estimated {} of code)",
                                  format_bytes(saturating_add(footprint.weights, footprint.code)),
                                  format_bytes(footprint.weights), format_bytes(footprint.code))});
  table.add({"RAM", fmt::format("{} ({} of workspace, {} of inputs, {} of outputs, and an "
                                "estimated {} of stack)",
                                format_bytes(saturating_add(run.total(), footprint.stack)),
                                format_bytes(run.workspace), format_bytes(run.inputs),
                                format_bytes(run.outputs), format_bytes(footprint.stack))});
  if (!footprint.most) {
    table.add({"", "at the typical sizes, since a size has no bound"});
  } else if (run.total() != footprint.least.total()) {
    table.add({"", "at the largest sizes"});
  }
  return "In firmware\n" + table.text("  ");
}

std::string describe_fit(const Inspection& inspection) {
  std::string text = inspection.microcontroller ? describe(*inspection.microcontroller) : "";
  if (inspection.misfit)
    text += fmt::format("The model does not fit {}: {}\n", inspection.target, *inspection.misfit);
  return text;
}

std::string describe_rent(std::int64_t lamports) {
  return fmt::format("about {:.3g} SOL", static_cast<double>(lamports) / 1e9);
}

std::string describe_on_chain(const ManifestModel& model) {
  if (!model.solana) return "";
  const ManifestProgram& program = *model.solana;
  std::string bytes = fmt::format("{} in the program", fmt::group_digits(program.program_bytes));
  if (program.weights_accounts > 0) {
    bytes += fmt::format(", and {} of weights in {}", fmt::group_digits(model.weights_bytes),
                         counted(program.weights_accounts, "account"));
  }
  Table table("<<");
  table.add({"transactions", fmt::format("{} for a run", program.transactions)});
  table.add({"compute units", fmt::format("at most {}, whatever the input",
                                          fmt::group_digits(program.compute_units))});
  table.add({"bytes", bytes});
  table.add({"rent", describe_rent(program.rent_lamports) +
                         ", at the standard rate (`deploy` asks the cluster)"});
  if (program.run_bytes > 0) {
    table.add({"", fmt::format("and {} for a run's account of {}, until it is closed",
                               describe_rent(program.run_rent_lamports),
                               format_bytes(program.run_bytes))});
  }
  return fmt::format("\n{} on Solana, in {}\n{}", model.name, model.options.precision,
                     table.text("  "));
}

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("{}\n{}", title, body);
}

}  // namespace

std::string as_text(const std::vector<Built>& results) {
  Table table("<><");
  std::set<std::filesystem::path> listed;  // Models share some files.
  for (const Built& built : results) {
    std::map<std::string, std::int64_t> sizes;  // A subfolder is one row.
    for (const ManifestFile& file : built.model.files) {
      const std::size_t slash = file.path.find('/');
      sizes[slash == std::string::npos ? file.path : file.path.substr(0, slash + 1)] += file.bytes;
    }
    for (const auto& [path, bytes] : sizes) {
      if (!listed.insert(built.folder / path).second) continue;
      table.add({(built.folder / path).string(), format_bytes(bytes),
                 built.from_cache ? "(from the cache)" : ""});
    }
  }
  std::string text = table.text() + describe_images(results);
  for (const Built& built : results) text += describe_on_chain(built.model);
  std::set<std::string> described;  // All CPUs share a model's calibration.
  for (const Built& built : results) {
    if (built.model.accuracy && described.insert(built.model.name).second)
      text += describe_accuracy(built.model);
  }
  return text;
}

std::string as_text(const RunResult& result) {
  Table table("<<<");
  for (const NamedTensor& output : result.outputs) {
    table.add({output.name, describe(output.tensor.type()), summarise(output.tensor)});
  }
  if (!result.cost) return table.text();
  return fmt::format("{}{} on {}\n{}", table.text(), describe_cost(*result.cost),
                     printable(result.location.name), describe_signatures(*result.cost));
}

std::string as_text(const VerifyResult& result) {
  std::string text;
  for (const Check& check : result.checks) text += describe(check);
  const bool passed = all_passed(result.checks);
  const bool is_reduced = std::ranges::any_of(
      result.checks, [](const Check& check) { return check.reduction.has_value(); });
  const bool all_exact = std::ranges::all_of(result.checks, is_exact);
  return text + fmt::format("{} {}{} (tolerance: {})\n",
                            passed ? "passed: it matches" : "FAILED: it differs from",
                            result.options.expect.empty() ? "the reference evaluator"
                                                          : "the expected outputs",
                            is_reduced ? " in the same precision" : "",
                            all_exact ? "none" : describe(result.options.tolerance));
}

std::string as_text(const Benchmark& benchmark) {
  if (benchmark.cost) {
    const ManifestModel& model = benchmark.built.model;
    return fmt::format(
        "{}{} on {}: {}\n  {}\n", benchmark.layers ? describe_step_bounds(model) : "",
        printable(model.name), describe_place(benchmark.built.target, benchmark.location),
        describe_shapes(benchmark.inputs), describe_against_bound(*benchmark.cost, model));
  }
  const Timing& timing = benchmark.timing;
  const std::string rate =
      describe_rate(benchmark.at_typical_sizes ? benchmark.operations() : 0, timing.median);
  return fmt::format(
      "{}{} on {}, {}: {}\n  {} per run (the median of {}; the fastest took {}){}\n{}{}",
      timing.steps.empty() ? "" : describe_steps(benchmark), printable(benchmark.built.model.name),
      describe_place(benchmark.built.target, benchmark.location),
      benchmark.built.model.options.cuda_arch.empty() ? counted(benchmark.threads, "thread")
                                                      : "with the copies to and from its GPU",
      describe_shapes(benchmark.inputs), format_seconds(timing.median), timing.runs,
      format_seconds(timing.fastest), rate.empty() ? "" : fmt::format(", {} GFLOP/s", rate),
      describe_limits(timing),
      benchmark.location.emulated ? "  emulated: these times say nothing of the real processor\n"
                                  : "");
}

std::string as_text(const Inspection& inspection) {
  const std::string dimensions = describe_dimensions(inspection.inputs);
  const std::string costs =
      fmt::format("On {}{}", inspection.target, dimensions.empty() ? "" : ", at the typical sizes");
  return section("Inputs", describe(inspection.inputs)) +
         section("Outputs", describe(inspection.outputs)) + section("Dimensions", dimensions) +
         section("Operators", describe(inspection.operators)) +
         section(costs, describe_costs(inspection)) + describe_fit(inspection);
}

std::string as_text(const StageText& stage) {
  std::vector<std::string> lines = split(stage.text, '\n');
  for (std::string& line : lines) line = printable(line);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string as_text(const std::vector<TargetSummary>& targets) {
  Table table("<<<<<");
  table.add({"target", "CPU", "kernels", "packages", "runs here"});
  std::string obstacles;
  for (const TargetSummary& summary : targets) {
    const Target& target = summary.target;
    table.add(
        {target.alias.empty() ? target.name : fmt::format("{} ({})", target.name, target.alias),
         target.cpu, fmt::format("{}", fmt::join(summary.kernel_sets(), ", ")),
         fmt::format("{}", fmt::join(summary.kinds, ", ")), describe_fastest(summary.locations)});
    if (obstacles.find(summary.obstacle) == std::string::npos) obstacles += summary.obstacle + "\n";
  }
  return table.text() + (obstacles.empty() ? "" : "\n" + obstacles);
}

}  // namespace hardtack::cli
