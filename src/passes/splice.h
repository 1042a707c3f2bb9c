// Copies of a graph that take or give more than it does, so that its inside can be seen or steered.
#pragma once

#include <functional>
#include <vector>

#include "ops/builder.h"

namespace hardtack {

struct Splice {
  std::vector<TensorType> more_inputs;
  /// Gives what takes the place of a node's one result, or no value to keep the node. It is not
  /// asked about the nodes in bodies. May be empty.
  std::function<Value(Builder&, const Node&, const Values& operands, const Values& more_inputs)>
      replace;
  Values more_outputs;  ///< Values of the graph that is copied.
};

/// The further inputs and outputs come after the graph's own.
[[nodiscard]] Graph splice(const Graph& graph, const Splice& changes);

}  // namespace hardtack
