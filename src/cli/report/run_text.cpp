// What `run` prints for people.
#include <fmt/ranges.h>

#include "cli/report/chain_costs.h"
#include "cli/report/phrases.h"
#include "cli/report/report.h"
#include "cli/report/table.h"
#include "run/data/numbers.h"
#include "run/statistics.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

std::string summarise(const Tensor& tensor) {
  constexpr std::int64_t few = 10;
  if (tensor.size() == 0) return "empty";
  if (tensor.size() <= few) {
    std::vector<std::string> elements;
    for (std::int64_t i = 0; i < tensor.size(); ++i) {
      elements.push_back(is_float(tensor.dtype()) ? fmt::format("{:.5g}", tensor.double_at(i))
                                                  : format_element(tensor, i));
    }
    return fmt::format("{}", fmt::join(elements, " "));
  }
  const Statistics values = statistics_of(tensor);
  if (values.finite == 0) return "no finite value";
  std::string text =
      fmt::format("min {:.5g}, mean {:.5g}, max {:.5g} at {}", values.min, values.mean, values.max,
                  to_string(position_of(values.argmax, tensor.extents())));
  if (values.finite < tensor.size()) {
    text += fmt::format("; {} NaN or infinite", tensor.size() - values.finite);
  }
  return text;
}

}  // namespace

std::string as_text(const RunResult& result) {
  Table table("<<<");
  for (const NamedTensor& output : result.outputs) {
    table.add({output.name, describe_type(output.tensor.type()), summarise(output.tensor)});
  }
  if (!result.cost) return table.text();
  return fmt::format("{}{} on {}\n{}", table.text(), describe_cost(*result.cost),
                     printable(result.location.name), describe_signatures(*result.cost));
}

}  // namespace hardtack::cli
