#include "cli/common_flags.h"
#include "cli/report/report.h"
#include "package/package.h"
#include "run/place.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack targets
  hardtack targets --json)";

TargetSummary summarise(const Target& target) {
  TargetSummary summary{.target = target, .kinds = package_kinds(target)};
  try {
    for (const Place& place : local_places(target)) {
      place.build_options(target, "");  // It throws if there is no GPU.
      summary.locations.push_back(place.location);
    }
  } catch (const EnvironmentError& missing) {
    summary.obstacle = fmt::format("{}: {}", missing.what(), missing.hint());
  }
  return summary;
}

int execute(bool json) {
  std::vector<TargetSummary> summaries;
  for (const Target& target : all_targets()) summaries.push_back(summarise(target));
  print_report(summaries, json);
  return 0;
}

}  // namespace

Verb targets_verb() {
  const auto json = std::make_shared<bool>(false);
  return {.name = "targets",
          .summary = "List the machines that hardtack can build for",
          .examples = examples,
          .flags = {{json_flag(*json)}},
          .run = [json] { return execute(*json); }};
}

}  // namespace hardtack::cli
