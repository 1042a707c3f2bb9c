#pragma once

#include <vector>

#include "ir/graph.h"

namespace hardtack::lowering {

/// Which values of a graph are computed now and stored with the weights.
class Constants {
 public:
  explicit Constants(const Graph& graph);

  /// Whether it is constant, and not much larger than what it is computed from.
  bool is_baked(Value value) const;

  /// The same for weights that a routine would pack, which may grow more.
  bool is_packable(Value value) const;

  /// Looks through views to the value that holds the elements.
  Value under_views(Value value) const;

 private:
  bool grows_at_most(Value value, std::int64_t factor) const;

  /// For each node, the size of the constants that it is computed from, or -1.
  std::vector<std::int64_t> source_bytes_;
};

}  // namespace hardtack::lowering
