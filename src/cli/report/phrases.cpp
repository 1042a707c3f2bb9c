#include "cli/report/phrases.h"

#include <fmt/ranges.h>

#include "support/text.h"

namespace hardtack::cli {

std::string describe_type(const TensorType& type) {
  return fmt::format("{}{}", type.dtype, type.shape);
}

std::string describe_shapes(const NamedTensors& tensors) {
  std::vector<std::string> items;
  for (const NamedTensor& named : tensors) {
    items.push_back(fmt::format("{} {}", printable(named.name), to_string(named.tensor.extents())));
  }
  return items.empty() ? "no inputs" : fmt::format("{}", fmt::join(items, ", "));
}

/// The host has only one place to run.
std::string describe_place(const std::string& target, const Location& location) {
  if (target == "host" && location.name == this_machine) return target;
  return printable(fmt::format("{} ({})", target, location.name));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_nodes(const std::vector<std::string>& nodes) {
  constexpr std::size_t shown = 2;
  if (nodes.size() <= shown) return fmt::format("{}", fmt::join(nodes, ", "));
  return fmt::format("{} and {} more", nodes.front(), nodes.size() - 1);
}

}  // namespace hardtack::cli
