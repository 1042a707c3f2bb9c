// Loops whose state may hold sequences and optionals.
#pragma once

#include <functional>
#include <vector>

#include "import/onnx/item.h"

namespace hardtack::onnx {

/// As Iteration in ops/loops.h.
struct ItemIteration {
  Value more;
  Items state;
  Values rows;
};

struct ItemLoop {
  Value limit;
  Value flag;
  Items state;
  /// For each item of the state, whether it is a sequence to which the body appends one tensor and
  /// that it does not use otherwise.
  std::vector<bool> only_grows;
  Values invariants;
  int stack_count = 0;
  std::function<ItemIteration(Builder& inner, Value index, const Items& state,
                              const Values& invariants)>
      body;
};

/// As iterate() in ops/loops.h: gives the final state, then the stacks.
Items iterate_items(Builder& b, ItemLoop loop);

}  // namespace hardtack::onnx
