// What the files that implement Builder share.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "ops/builder.h"
#include "ops/value_numbering.h"

namespace hardtack {

struct Builder::State {
  Graph graph;
  ValueNumbering numbering;
  Origin origin;
  /// The origins of the nodes that others were merged into, since a node cannot change.
  std::unordered_map<const Node*, Origin> merged_origins;
  /// The symbol that each scalar was bound to, by the ends of its range.
  std::map<std::tuple<Value, std::int64_t, std::int64_t>, Dim> bindings;
  /// Whether this is a body that may never run.
  bool is_conditional = false;
  /// Whether a guard that always fails has been added. The sizes after it need not make sense.
  bool is_unreachable = false;

  const Origin& origin_of(const Node& node) const;
};

/// Throws UserError unless `x` has this axis.
void check_axis_of(Value x, int axis);

}  // namespace hardtack
