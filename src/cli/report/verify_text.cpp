// What `verify` prints for people.
#include <algorithm>

#include "cli/report/chain_costs.h"
#include "cli/report/phrases.h"
#include "cli/report/report.h"
#include "cli/report/table.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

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
    table.add({output.agrees() ? "ok" : "FAIL", output.output, describe_type(output.type),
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

}  // namespace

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

}  // namespace hardtack::cli
