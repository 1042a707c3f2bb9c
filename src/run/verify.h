// Checks a compiled model against the reference evaluator, or against known outputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/build.h"
#include "run/compare.h"
#include "run/data/named_tensor.h"
#include "run/first_difference.h"
#include "run/runner.h"

namespace hardtack {

struct VerifyOptions {
  std::vector<std::string> targets;  ///< None for the device's, or else the host.
  std::string on;                    ///< The URL of a device; empty for this machine.
  std::string cc;
  std::vector<std::string> inputs;  ///< `[name=]FILE` arguments; none for seeded data.
  std::string expect;               ///< A file or a folder; empty for the evaluator.
  Tolerance tolerance;
  RunOptions run;
};

/// Why a check failed.
struct Diagnosis {
  /// Otherwise the compiled model and the evaluator both differ from what was expected.
  bool differs_from_evaluator = true;
  std::optional<FirstDifference> first;
  bool has_state =
      false;  ///< Through which an error of one step reaches earlier nodes of the next.
};

/// Of a model in reduced precision, which is checked against the evaluator in that precision.
struct Reduction {
  Precision precision = Precision::int8;
  bool is_exact = false;  ///< Every bit had to agree.
  /// How far the outputs are from those of the model as it is. This decides nothing.
  std::vector<Comparison> from_original;
};

/// One set of inputs, run in one place.
struct Check {
  std::string target;
  Location location;
  std::string title;  ///< Where the inputs came from.
  NamedTensors inputs;
  std::vector<Comparison> outputs;
  std::vector<std::string> unchecked;  ///< Outputs for which nothing was expected.
  std::string failure;                 ///< Why the compiled model gave no outputs, if so.
  std::optional<Diagnosis> diagnosis;  ///< Of each target's first check whose outputs differ.
  std::optional<Reduction> reduction;
  /// If the evaluator followed the model's roundings, how many it would have done the other way.
  std::optional<std::int64_t> ties;
  std::optional<ChainCost> cost;

  bool passed() const;
};

std::vector<Check> verify(const ModelSource& given, const VerifyOptions& options);

bool all_passed(const std::vector<Check>& checks);

}  // namespace hardtack
