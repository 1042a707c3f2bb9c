#include "cli/report/chain_costs.h"

#include <map>

#include "cli/report/phrases.h"
#include "cli/report/table.h"

namespace hardtack::cli {
namespace {

std::string digits(std::int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

}  // namespace

std::string describe_cost(const ChainCost& cost) {
  return fmt::format("{}, {} compute units", counted(cost.transactions, "transaction"),
                     digits(cost.compute_units));
}

std::string describe_signatures(const ChainCost& cost) {
  Table table("><");
  for (const ChainCost::Receipt& receipt : cost.receipts) {
    if (!receipt.signature.empty()) table.add({digits(receipt.compute_units), receipt.signature});
  }
  return table.text("  ");
}

std::string describe_against_bound(const ChainCost& cost, const ManifestModel& model) {
  const std::int64_t bound = model.solana.value_or(ManifestProgram()).compute_units;
  return fmt::format("{} (for any input, at most {} a run)", describe_cost(cost), digits(bound));
}

std::string describe_step_bounds(const ManifestModel& model) {
  std::int64_t total = 0;
  std::map<std::string, std::int64_t> units_by_kind;
  for (const ManifestStep& step : model.steps) {
    total += step.compute_units;
    units_by_kind[step.kind] += step.compute_units;
  }
  const auto share = [&](std::int64_t units) {
    return fmt::format("{:.1f}%", total > 0 ? 100 * double(units) / double(total) : 0);
  };

  Table steps(">>><<<");
  steps.add({"step", "CU at most", "share", "kind", "result", "from"});
  for (std::size_t i = 0; i < model.steps.size(); ++i) {
    const ManifestStep& step = model.steps[i];
    steps.add({std::to_string(i), digits(step.compute_units), share(step.compute_units), step.kind,
               step.result, describe_nodes(step.nodes)});
  }
  std::multimap<std::int64_t, std::string, std::greater<>> dearest_first;
  for (const auto& [kind, units] : units_by_kind) dearest_first.emplace(units, kind);
  Table kinds("<>>");
  kinds.add({"kind", "CU at most", "share"});
  for (const auto& [units, kind] : dearest_first) kinds.add({kind, digits(units), share(units)});
  return steps.text() + "\n" + kinds.text() + "\n";
}

}  // namespace hardtack::cli
