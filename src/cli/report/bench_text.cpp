// What `bench` prints for people.
#include <map>
#include <numeric>

#include "cli/report/chain_costs.h"
#include "cli/report/phrases.h"
#include "cli/report/report.h"
#include "cli/report/table.h"
#include "support/text.h"
#include "support/units.h"

namespace hardtack::cli {
namespace {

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

}  // namespace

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

}  // namespace hardtack::cli
