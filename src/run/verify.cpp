#include "run/verify.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "driver/back_end.h"
#include "driver/calibration.h"
#include "driver/limits.h"
#include "run/calibrate/calibrate.h"
#include "run/data/input_files.h"
#include "run/data/packing.h"
#include "run/placement.h"
#include "run/reference.h"
#include "run/seeded_inputs.h"
#include "run/signature.h"
#include "run/solana/places.h"
#include "run/statistics.h"
#include "run/test_data.h"
#include "run/ties.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

/// Inputs, and the outputs that they must give.
struct Trial {
  std::string title;
  NamedTensors inputs;
  NamedTensors reference;
  bool evaluated = true;  ///< Otherwise the user gave the reference, perhaps only in part.
};

/// The trials for one way to import the model.
struct Plan {
  ModelSource source;
  std::vector<Trial> trials;
};

bool all_finite(const NamedTensors& tensors) {
  return std::all_of(tensors.begin(), tensors.end(), [](const NamedTensor& named) {
    return statistics_of(named.tensor).finite == named.tensor.size();
  });
}

/// Enough for an error that each step hands to the next to add up.
constexpr std::int64_t stream_steps = 64;

NamedTensors without_state(const Model& model, const NamedTensors& inputs) {
  NamedTensors others;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (std::ranges::count(model.states, i, &Feedback::input) == 0) others.push_back(inputs[i]);
  }
  return others;
}

/// Takes the most varied data that the model accepts, and if it can, data that gives no NaN.
Trial seeded_trial(const Model& model, const std::string& title, const InputShapes& shapes,
                   std::uint64_t seed, bool from_reset = false) {
  std::optional<Trial> first_accepted;
  std::string refusal;
  for (const Variety variety : {Variety::wide, Variety::modest, Variety::plain}) {
    Trial trial{title, seeded_inputs(model, shapes, variety, seed)};
    if (from_reset) trial.inputs = without_state(model, trial.inputs);
    try {
      trial.reference = evaluate_model(model, trial.inputs, seed);
    } catch (const UserError& error) {
      refusal = error.what();
      continue;
    }
    if (all_finite(trial.reference)) return trial;
    if (!first_accepted) first_accepted = std::move(trial);
  }
  if (first_accepted) return *first_accepted;
  throw UserError("the model refuses seeded inputs at the {}: {}", title, refusal)
      .with_hint("give real data with -i, or other sizes with --dim or --shape");
}

/// An axis of size 1, as a batch typically is, hides every mistake in its strides.
bool grows_an_axis_of_one(const InputShapes& from, const InputShapes& to) {
  for (std::size_t input = 0; input < from.size(); ++input) {
    for (std::size_t axis = 0; axis < from[input].size(); ++axis) {
      if (from[input][axis] == 1 && to[input][axis] > 1) return true;
    }
  }
  return false;
}

Trial stream_trial(const Model& model, InputShapes shapes, std::uint64_t seed) {
  for (int i = 0; i < std::ssize(shapes); ++i) {
    const bool is_state = std::ranges::count(model.states, i, &Feedback::input) > 0;
    if (!is_state) shapes[i].insert(shapes[i].begin(), stream_steps);
  }
  return seeded_trial(model, fmt::format("first {} steps", stream_steps), shapes, seed, true);
}

Plan seeded_plan(const ModelSource& source, std::uint64_t seed) {
  const Model model = import_model(source.path, source.import);
  const InputShapes smallest = smallest_shapes(model);
  const InputShapes typical = typical_shapes(model);
  const InputShapes odd = small_odd_shapes(model);
  Plan plan{source, {}};
  const auto add = [&](const std::string& title, const InputShapes& shapes) {
    plan.trials.push_back(seeded_trial(model, title, shapes, seed));
  };
  if (smallest != typical) add("smallest sizes", smallest);
  add(input_symbols(model.graph).empty() ? "fixed sizes" : "typical sizes", typical);
  if (grows_an_axis_of_one(typical, odd)) {
    try {
      add("small odd sizes", odd);
    } catch (const UserError& refusal) {  // No one promised that the model runs at these.
      note(printable(refusal.what()));
    }
  }
  if (!model.states.empty() && model.states.size() < model.inputs.size()) {
    try {
      plan.trials.push_back(stream_trial(model, smallest, seed));
    } catch (const UserError& refusal) {  // An input, such as a mask, may have to grow too.
      note(printable(refusal.what()));
    }
  }
  return plan;
}

Plan given_plan(const ModelSource& source, const VerifyOptions& options) {
  const NamedTensors inputs = read_inputs(options.inputs, inputs_of(source));
  const ModelSource ranked = with_ranks_from(inputs, source);
  const Model model = import_model(ranked.path, ranked.import);
  return {ranked, {{"given inputs", inputs, evaluate_model(model, inputs, options.run.seed)}}};
}

std::vector<DeclaredInput> outputs_of(const Model& model) {
  std::vector<DeclaredInput> outputs;
  for (std::size_t i = 0; i < model.outputs.size(); ++i) {
    const Value& value = model.graph.outputs()[i];
    const Port& port = model.outputs[i];
    if (is_packed(port.kind)) {
      outputs.push_back({port.name, value.dtype(), port.element, {}, port.kind});
    }
    if (port.kind != PortKind::tensor) continue;
    Extents extents;
    for (const Dim& dim : value.shape()) extents.push_back(dim.as_constant().value_or(-1));
    outputs.push_back({port.name, value.dtype(), extents});
  }
  return outputs;
}

std::vector<Plan> expected_plans(const ModelSource& source, const VerifyOptions& options) {
  std::vector<Plan> plans;
  for (const TestData& data : find_test_data(options.expect)) {
    const NamedTensors inputs =
        read_inputs(options.inputs.empty() ? data.inputs : options.inputs, inputs_of(source));
    const ModelSource ranked = with_ranks_from(inputs, source);
    const Model model = import_model(ranked.path, ranked.import);
    const NamedTensors expected = read_expected_outputs(data.outputs, outputs_of(model));
    plans.push_back({ranked, {{data.title, inputs, expected, false}}});
  }
  return plans;
}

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

std::vector<Plan> make_plans(const ModelSource& source, const VerifyOptions& options) {
  if (!options.expect.empty()) return expected_plans(source, options);
  if (!options.inputs.empty()) return {given_plan(source, options)};
  return {seeded_plan(source, options.run.seed)};
}

std::string describe_length(const Contents& contents) {
  return contents ? fmt::format("of length {}", contents->size()) : "absent";
}

void compare_packed(NamedTensors::const_iterator output, NamedTensors::const_iterator reference,
                    const Tolerance& tolerance, Check& check) {
  const Contents found = contents_at(output);
  const Contents expected = contents_at(reference);
  Comparison whole{.output = output->name, .type = output->tensor.type()};
  if (describe_length(found) != describe_length(expected)) {
    whole.difference = fmt::format("it is {}, but should be {}", describe_length(found),
                                   describe_length(expected));
    whole.max_error = whole.relative_error = std::numeric_limits<double>::infinity();
  }
  if (!whole.agrees() || !found || !expected || found->empty()) {
    check.outputs.push_back(whole);
    return;
  }
  for (std::size_t i = 0; i < found->size(); ++i) {
    check.outputs.push_back(compare(element_name(output->name, output->kind, i), (*found)[i],
                                    (*expected)[i], tolerance));
  }
}

void compare_outputs(const NamedTensors& outputs, const Trial& trial, const Tolerance& tolerance,
                     Check& check) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const NamedTensor& output = outputs[i];
    if (output.kind == PortKind::shapes) continue;
    const auto has_its_name = [&](const NamedTensor& other) { return other.name == output.name; };
    const auto reference =
        trial.evaluated
            ? trial.reference.begin() + static_cast<std::ptrdiff_t>(i)
            : std::find_if(trial.reference.begin(), trial.reference.end(), has_its_name);
    if (reference == trial.reference.end()) {
      check.unchecked.push_back(output.name);
    } else if (is_packed(output.kind)) {
      compare_packed(outputs.begin() + static_cast<std::ptrdiff_t>(i), reference, tolerance, check);
    } else {
      check.outputs.push_back(compare(output.name, output.tensor, reference->tensor, tolerance));
    }
  }
}

/// A model as a target computes it, in fewer bits than it has.
struct ReducedModel {
  Model model;
  Precision precision;
  bool rounds_as_evaluator;  ///< The target neither fuses nor reorders its float operations.
};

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

void compare_reduced(const NamedTensors& outputs, const Trial& trial, const ReducedModel& reduced,
                     const VerifyOptions& options, Check& check) {
  Tolerance tolerance = options.tolerance;
  const bool is_exact = !tolerance.rtol && !tolerance.atol && reduced.rounds_as_evaluator &&
                        has_exact_results(reduced.model.graph);
  if (is_exact) tolerance.atol = 0;
  const Trial same_precision{.reference =
                                 evaluate_model(reduced.model, trial.inputs, options.run.seed)};
  compare_outputs(outputs, same_precision, tolerance, check);

  Check original;
  compare_outputs(outputs, trial, {}, original);
  check.reduction = {reduced.precision, is_exact, std::move(original.outputs)};
}

Check run_trial(Runner& runner, const Trial& trial, const std::optional<ReducedModel>& reduced,
                const VerifyOptions& options) {
  Check check{.title = trial.title, .inputs = unpacked(trial.inputs)};
  NamedTensors outputs;
  try {
    outputs = runner.run(trial.inputs, options.run);
    check.cost = runner.chain_cost();
  } catch (const UserError& error) {
    // To refuse what the evaluator took is a difference, and no fault of the user's.
    if (!trial.evaluated) throw;
    check.failure = fmt::format("only the compiled model refused: {}", error.what());
  } catch (const IllegalInstruction& error) {
    check.failure = error.what();
  }
  if (reduced && trial.evaluated && check.failure.empty()) {
    compare_reduced(outputs, trial, *reduced, options, check);
  } else {
    compare_outputs(outputs, trial, options.tolerance, check);
  }
  return check;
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
