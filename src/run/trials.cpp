#include "run/trials.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "run/data/input_files.h"
#include "run/reference.h"
#include "run/seeded_inputs.h"
#include "run/signature.h"
#include "run/statistics.h"
#include "run/test_data.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack::verification {
namespace {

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

}  // namespace

std::vector<Plan> make_plans(const ModelSource& source, const VerifyOptions& options) {
  if (!options.expect.empty()) return expected_plans(source, options);
  if (!options.inputs.empty()) return {given_plan(source, options)};
  return {seeded_plan(source, options.run.seed)};
}

}  // namespace hardtack::verification
