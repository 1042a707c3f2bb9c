// The CPU's fusion policy: which values go to memory. Everything between two of them is one kernel.
#pragma once

#include <map>
#include <set>

#include "backend/cpu/constants.h"

namespace hardtack::cpu {

/// An operand of a node.
struct Use {
  const Node* user = nullptr;
  int position = 0;
};

struct Fusion {
  /// The values that are written to memory, apart from inputs and baked constants.
  std::set<Value> stored;
  /// For a stored value that a routine writes: the routine's node, then its epilogue.
  std::map<Value, std::vector<const Node*>> chains;
  /// Stored values that are best written straight into the result of a concat, pad or reshape.
  std::map<Value, Use> placements;
};

/// A routine takes as its epilogue all that follows it element by element. Any other node is
/// computed inside the kernel that uses it, unless that would repeat much work.
[[nodiscard]] Fusion fuse(const Graph& graph, const Constants& constants);

}  // namespace hardtack::cpu
