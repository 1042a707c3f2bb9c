// Each round builds the whole model, with one new candidate for each problem, and times its steps
// in place. So a few builds cover all candidates, and each meets the caches as a real run leaves
// them.
#include "run/tune.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "backend/cpu/compile.h"
#include "driver/build.h"
#include "driver/compiled_model.h"
#include "driver/tuning.h"
#include "run/bench.h"
#include "support/error.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

/// A candidate must be so many times faster, twice running, to count as more than noise.
constexpr double least_gain = 1.03;
/// The same for the whole model, whose time is steadier.
constexpr double least_total_gain = 1.01;
constexpr int comparisons = 2;
constexpr double seconds_per_timing = 0.2;

/// A decision, and a candidate for it.
using Change = std::pair<std::string, std::string>;

/// A build, and the times of its steps when it last ran.
struct Trial {
  Problems problems;
  Built built;
  std::vector<double> steps;

  double seconds_for(const std::string& problem) const {
    const auto found = problems.find(problem);
    if (found == problems.end()) return std::numeric_limits<double>::infinity();
    double total = 0;
    for (const std::size_t step : found->second.steps) total += steps.at(step);
    return total;
  }

  double seconds() const {
    double total = 0;
    for (const double step : steps) total += step;
    return total;
  }
};

class Search {
 public:
  Search(const ModelSource& source, const Placement& placement, std::string cc)
      : source_(source),
        model_(load_model(source, placement.target)),
        placement_(placement),
        cc_(std::move(cc)) {}

  /// For every problem of the model, the picks that beat the cost model's.
  Picks run() {
    Trial usual = make_trial({});
    Picks none;
    for (const auto& entry : usual.problems) none[entry.first] = {};
    Picks best = none;
    std::map<std::string, double> gains;
    for (Picks picks = vary(best); picks != best; picks = vary(best)) {
      Trial trial = make_trial(picks);
      // The machine's speed drifts, so the usual build is timed beside each trial.
      for (const auto& [problem, gain] : compare(usual, trial)) {
        double& best_gain = gains.try_emplace(problem, 1).first->second;
        if (picks[problem] == best[problem] || gain < best_gain * least_gain) continue;
        best_gain = gain;
        best[problem] = picks[problem];
      }
    }
    return best != none && is_faster_as_a_whole(usual, best) ? best : none;
  }

 private:
  ModelSource with(const Picks& picks) const {
    ModelSource source = source_;
    source.tuned = {{processor_of(placement_.target), picks}};
    return source;
  }

  Problems problems_with(const Picks& picks) const {
    const Target target = target_for(with(picks), placement_.target);
    cpu::compile(model_, target);  // It asks the chooser.
    return target.chooser->problems();
  }

  Trial make_trial(const Picks& picks) {
    progress_.step(fmt::format("Tuning {}: build {}", model_name(source_), ++builds_));
    return {.problems = problems_with(picks),
            .built = build_in_cache(with(picks), {.target = placement_.target, .cc = cc_})};
  }

  /// Changes one decision of each problem to a candidate that it has not tried, if one is left.
  Picks vary(Picks picks) {
    for (const auto& [name, problem] : problems_with(picks)) {
      if (!picks.contains(name)) continue;
      if (const auto change = next_candidate(name, problem))
        picks[name][change->first] = change->second;
    }
    return picks;
  }

  std::optional<Change> next_candidate(const std::string& name, const Problem& problem) {
    for (const Problem::Decision& decision : problem.decisions) {
      for (std::size_t i = 1; i < decision.candidates.size(); ++i) {
        const Change change = {decision.name, decision.candidates[i]};
        if (tried_[name].insert(change).second) return change;
      }
    }
    return std::nullopt;
  }

  void time(Trial& trial) const {
    trial.steps = bench(trial.built, placement_.places.front(), {}, {},
                        {.seconds = seconds_per_timing, .layers = true})
                      .timing.steps;
  }

  /// How many times faster each problem is in the trial, at the least.
  std::map<std::string, double> compare(Trial& usual, Trial& trial) const {
    std::map<std::string, double> gains;
    for (int turn = 0; turn < comparisons; ++turn) {
      time(usual);
      time(trial);
      for (const auto& entry : usual.problems) {
        const double seconds = trial.seconds_for(entry.first);
        const double gain = seconds > 0 ? usual.seconds_for(entry.first) / seconds : 0;
        double& least = gains.try_emplace(entry.first, gain).first->second;
        least = std::min(least, gain);
      }
    }
    return gains;
  }

  /// A step can gain at the cost of the next, which finds other things in the cache.
  bool is_faster_as_a_whole(Trial& usual, const Picks& picks) {
    Trial trial = make_trial(picks);
    double before = std::numeric_limits<double>::infinity();
    double after = before;
    for (int turn = 0; turn <= comparisons; ++turn) {
      time(usual);
      time(trial);
      before = std::min(before, usual.seconds());
      after = std::min(after, trial.seconds());
    }
    if (after * least_total_gain > before) return false;
    note(fmt::format("tuning makes the steps of {} {:.2f} times as fast", model_name(source_),
                     before / after));
    return true;
  }

  const ModelSource& source_;
  const Model model_;
  const Placement& placement_;
  const std::string cc_;
  std::map<std::string, std::set<Change>> tried_;
  int builds_ = 0;
  Progress progress_{"Tuning"};
};

}  // namespace

void check_tunable(const Placement& placement) {
  const Target& target = placement.target;
  const Location& location = placement.places.front().location;
  if (target.architecture.platform == Platform::cuda) {
    throw UserError("--tune is for the kernels of a CPU, and not for {}", target.name)
        .with_hint("leave it out: a GPU's tiles are chosen from the model's sizes");
  }
  if (target.architecture.platform != Platform::linux_kernel) {
    throw UserError("--tune cannot time code for {} on its real processor", target.name)
        .with_hint("leave it out: only targets that run Linux can be tuned");
  }
  if (location.emulated) {
    throw UserError("--tune would time {} in {}, which says nothing of the real processor",
                    target.name, location.name)
        .with_hint("name a real machine, as in --on ssh://HOST");
  }
  const auto is_alike = [&](const Isa& isa) { return isa.lanes == target.isa.lanes; };
  if (!std::ranges::all_of(target.faster_isas, is_alike)) {
    throw UserError("--tune is for one processor, but {} has kernels for several", target.name)
        .with_hint("build for the very machine, with -t host or -t ssh://HOST");
  }
}

ModelSource tuned(ModelSource source, const Placement& placement, const std::string& cc) {
  check_tunable(placement);
  AtomicFile file(source.tuning);  // Before the work, in case it cannot be written.
  const Picks found = Search(source, placement, cc).run();

  const std::string processor = processor_of(placement.target);
  if (std::filesystem::is_regular_file(source.tuning)) source.tuned = read_tuning(source.tuning);
  Picks& kept = source.tuned[processor];
  for (const auto& [problem, picks] : found) kept[problem] = picks;
  std::erase_if(kept, [](const auto& entry) { return entry.second.empty(); });
  const std::string text = print_tuning(source.tuned);
  file.write(std::as_bytes(std::span(text)));
  file.commit();

  const auto improved =
      std::ranges::count_if(found, [](const auto& entry) { return !entry.second.empty(); });
  note(fmt::format("{} of {} problems have a faster choice on {}; wrote {}", improved, found.size(),
                   processor, printable(source.tuning.string())));
  return source;
}

}  // namespace hardtack
