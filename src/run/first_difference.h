// Finds the node at which a compiled model and the evaluator part.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "import/nodes.h"
#include "run/compare.h"

namespace hardtack {

struct FirstDifference {
  SourceNode node;
  Comparison result;  ///< Of the node's tensor.
  /// Making many tensors outputs hid the fault, so it lies in how nodes are compiled together.
  bool only_when_fused = false;
  /// Why the search stopped before it saw the node's inputs agree; empty if it did see that.
  std::string unfinished;
};

/// Builds the model with these tensors as further outputs, runs it and the evaluator, and compares
/// all outputs. Throws UserError if that cannot be done.
using Look = std::function<std::vector<Comparison>(const std::vector<std::string>& tensors)>;

/// Searches for a node whose inputs agree and whose result does not. `outputs` compares the model
/// as it is. There is no answer if no node's result differs in it.
std::optional<FirstDifference> find_first_difference(std::span<const NodeResult> results,
                                                     const std::vector<Comparison>& outputs,
                                                     const Look& look);

}  // namespace hardtack
