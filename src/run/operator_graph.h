#pragma once

#include <map>
#include <vector>

#include "backend/dataflow.h"
#include "ir/graph.h"

namespace hardtack {

/// A model as its author wrote it, without the operators that were folded away on import.
struct OperatorGraph {
  struct Operator {
    SourceNode source;
    TensorType result;  ///< Of its last primitive.
  };

  std::vector<Operator> operators;
  Wiring wiring;
  /// Which operator each of the user's nodes is, or lies in the body of, or was merged into.
  std::map<const SourceNode*, int> positions;
};

/// Gathers the primitives of an imported graph by the operators that they came from, so it serves
/// every format.
[[nodiscard]] OperatorGraph find_operators(const Graph& imported);

}  // namespace hardtack
