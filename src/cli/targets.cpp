#include "cli/model_flags.h"
#include "cli/report/report.h"
#include "driver/build.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack targets
  hardtack targets --json)";

int execute(bool json) {
  std::vector<TargetSummary> summaries;
  for (const Target& target : all_targets()) {
    summaries.push_back({target, package_kinds(), can_run(target.name)});
  }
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
