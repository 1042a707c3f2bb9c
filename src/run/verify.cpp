#include "run/verify.h"

#include <algorithm>
#include <utility>

#include "driver/back_end.h"
#include "driver/calibration.h"
#include "driver/compiled_model.h"
#include "driver/limits.h"
#include "run/calibrate/calibrate.h"
#include "run/data/input_files.h"
#include "run/judge.h"
#include "run/placement.h"
#include "run/reference.h"
#include "run/signature.h"
#include "run/solana/places.h"
#include "run/ties.h"
#include "run/trials.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

using namespace verification;

/// Spares the evaluator a model that is too large for a small target.
void check_limits(const ModelSource& source, const VerifyOptions& options, const Target& target) {
  if (target.architecture.pointer_bytes > 4 || !options.expect.empty()) return;
  const ModelSource ranked =
      options.inputs.empty()
          ? source
          : with_ranks_from(read_inputs(options.inputs, inputs_of(source)), source);
  const CompiledModel compiled(ranked, target);
  check_limits(compiled.model(), compiled.planned().footprint(), target,
               allows_separate_weights(target));
}

/// Whether load_model() gives the very graph that the target computes, with all its roundings.
bool computes_loaded_model(const Target& target) {
  const BackEnd& back_end = back_end_of(target);
  return back_end.reduce == nullptr || back_end.reduces_on_load;
}

std::optional<ReducedModel> reduce(const ModelSource& source, const Target& target) {
  const Precision precision = precision_of(source, target);
  if (precision == Precision::f32) return std::nullopt;
  return ReducedModel{model_as_computed(source, target), precision, !computes_loaded_model(target)};
}

std::vector<std::string> outputs_and(std::vector<std::string> tensors, const Model& model) {
  for (const Port& port : model.outputs) {
    if (port.kind == PortKind::shapes || std::ranges::count(tensors, port.name) > 0) continue;
    tensors.push_back(port.name);
  }
  return tensors;
}

std::optional<Diagnosis> diagnose(const Plan& plan, const Trial& trial, const Check& check,
                                  const BuildOptions& build, const Place& place,
                                  const VerifyOptions& options) {
  const Progress progress("Looking for the first node that differs");
  const Model model = import_model(plan.source.path, plan.source.import);
  const Look look = [&](const std::vector<std::string>& tensors) {
    ModelSource source = plan.source;
    if (!tensors.empty()) source.import.to = outputs_and(tensors, model);
    const Trial exposed{.inputs = trial.inputs,
                        .reference = evaluate_model(import_model(source.path, source.import),
                                                    trial.inputs, options.run.seed)};
    const Built built = build_in_cache(source, build);
    const Check seen =
        run_trial(*place.open(built), exposed, reduce(source, build.target), options);
    if (!seen.failure.empty()) throw UserError("{}", seen.failure);
    return seen.outputs;
  };
  std::vector<Comparison> outputs = check.outputs;
  try {
    if (!trial.evaluated) outputs = look({});
  } catch (const UserError& refusal) {
    note("cannot compare with the evaluator: " + printable(refusal.what()));
    return std::nullopt;
  }
  return Diagnosis{.differs_from_evaluator = !std::ranges::all_of(outputs, &Comparison::agrees),
                   .first = find_first_difference(
                       node_results(plan.source.path, plan.source.import), outputs, look),
                   .has_state = !model.states.empty()};
}

/// Checks again, with the evaluator following the compiled model at each tie: see run/ties.h.
/// The outputs that are judged are still those of the real build, in `runner`.
void settle_ties(const Plan& plan, const Trial& trial, Runner& runner, const BuildOptions& build,
                 const Place& place, const VerifyOptions& options, Check& check) {
  if (!trial.evaluated || !computes_loaded_model(build.target)) return;
  const Model model = load_model(plan.source, build.target);
  if (!has_roundings(model.graph)) return;
  FollowedRun followed;
  try {
    const Built exposed = build_in_cache(with_roundings_exposed(plan.source), build);
    followed = follow_roundings(
        model, trial.inputs, place.open(exposed)->run(trial.inputs, options.run), options.run.seed);
  } catch (const UserError& refusal) {
    note("cannot tell whether ties explain the difference: " + printable(refusal.what()));
    return;
  }
  check.ties = followed.ties;
  check.outputs = followed.faults;
  compare_outputs(runner.run(trial.inputs, options.run), {.reference = followed.outputs},
                  options.tolerance, check);
}

/// `builds` has one for each plan.
std::vector<Check> check_target(const Placement& placement, std::span<const Plan> plans,
                                std::span<const Built> builds, const VerifyOptions& options) {
  std::vector<Check> checks;
  bool diagnosed = false;
  for (const Place& place : placement.places) {
    for (std::size_t i = 0; i < plans.size(); ++i) {
      const std::unique_ptr<Runner> runner = place.open(builds[i]);
      const std::optional<ReducedModel> reduced = reduce(plans[i].source, placement.target);
      for (const Trial& trial : plans[i].trials) {
        Check& check = checks.emplace_back(run_trial(*runner, trial, reduced, options));
        check.target = placement.target.name;
        check.location = place.location;
        if (check.passed() || !check.failure.empty()) continue;
        const BuildOptions build = place.build_options(placement.target, options.cc);
        settle_ties(plans[i], trial, *runner, build, place, options, check);
        // The search cuts the graph, which changes what is rounded, or what a calibration fits.
        if (reduced && !reduced->rounds_as_evaluator) continue;
        if (check.passed() || std::exchange(diagnosed, true)) continue;
        // The search builds other programs, and a cluster has only this one.
        if (solana::is_cluster_url(options.on)) continue;
        check.diagnosis = diagnose(plans[i], trial, check, build, place, options);
      }
    }
  }
  return checks;
}

void note_unproved_kernels(const Placement& placement) {
  const Target& target = placement.target;
  if (target.faster_isas.empty() || placement.places.back().location.name != this_machine) return;
  note(
      fmt::format("warning: without qemu-{} only this processor's kernels of {} are checked; "
                  "`sudo apt install qemu-user` installs it",
                  target.architecture.name, target.name));
}

}  // namespace

bool Check::passed() const {
  return failure.empty() && std::all_of(outputs.begin(), outputs.end(),
                                        [](const Comparison& output) { return output.agrees(); });
}

bool all_passed(const std::vector<Check>& checks) {
  return std::all_of(checks.begin(), checks.end(),
                     [](const Check& check) { return check.passed(); });
}

std::vector<Check> verify(const ModelSource& given, const VerifyOptions& options) {
  check_cluster_options(options.run.cluster, options.on);
  // A mistyped target or a missing emulator or GPU is reported before the evaluator takes its time.
  const std::vector<Placement> placements = find_placements(options.targets, options.on);
  std::ranges::for_each(placements, note_unproved_kernels);
  std::vector<BuildOptions> targets;
  targets.reserve(placements.size());
  for (const Placement& placement : placements)
    targets.push_back(placement.places.front().build_options(placement.target, options.cc));
  std::vector<Target> machines;
  machines.reserve(placements.size());
  for (const Placement& placement : placements) machines.push_back(placement.target);
  const ModelSource source = calibrated(given, machines, options.cc);
  for (const Placement& placement : placements) check_limits(source, options, placement.target);
  const std::vector<Plan> plans = make_plans(source, options);

  std::vector<std::vector<Built>> builds(targets.size());
  for (const Plan& plan : plans) {
    const std::vector<Built> built = build_in_cache(plan.source, targets);
    for (std::size_t i = 0; i < targets.size(); ++i) builds[i].push_back(built[i]);
  }

  std::vector<Check> checks;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    std::ranges::move(check_target(placements[i], plans, builds[i], options),
                      std::back_inserter(checks));
  }
  return checks;
}

}  // namespace hardtack
