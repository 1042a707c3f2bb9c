// What `targets` prints for people.
#include <fmt/ranges.h>

#include "cli/report/report.h"
#include "cli/report/table.h"

namespace hardtack::cli {
namespace {

std::string describe_fastest(const std::vector<Location>& locations) {
  if (locations.empty()) return "no";
  return locations.front().name == this_machine ? "yes" : "yes: " + locations.front().name;
}

}  // namespace

std::string as_text(const std::vector<TargetSummary>& targets) {
  Table table("<<<<<");
  table.add({"target", "CPU", "kernels", "packages", "runs here"});
  std::string obstacles;
  for (const TargetSummary& summary : targets) {
    const Target& target = summary.target;
    table.add(
        {target.alias.empty() ? target.name : fmt::format("{} ({})", target.name, target.alias),
         target.cpu, fmt::format("{}", fmt::join(summary.kernel_sets(), ", ")),
         fmt::format("{}", fmt::join(summary.kinds, ", ")), describe_fastest(summary.locations)});
    if (obstacles.find(summary.obstacle) == std::string::npos) obstacles += summary.obstacle + "\n";
  }
  return table.text() + (obstacles.empty() ? "" : "\n" + obstacles);
}

}  // namespace hardtack::cli
