#include "run/judge.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "run/data/packing.h"
#include "run/reference.h"

namespace hardtack::verification {
namespace {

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

}  // namespace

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

}  // namespace hardtack::verification
