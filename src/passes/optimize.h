#pragma once

#include <functional>
#include <string_view>

#include "ir/graph.h"

namespace hardtack {

struct OptimizeOptions {
  /// Whether the back end has a kernel for this composite. The others are inlined.
  std::function<bool(const Node&)> keeps_composite;
  /// Called after each pass, if given.
  std::function<void(std::string_view pass, const Graph&)> observe;
};

/// Runs the passes that every back end wants, in order, checking the graph after each.
[[nodiscard]] Graph optimize(const Graph& graph, const OptimizeOptions& options);

/// Checks the result of a pass, and shows it to the observer. A back end's own passes use it too.
[[nodiscard]] Graph accepted(std::string_view pass, Graph result, const OptimizeOptions& options);

}  // namespace hardtack
