// Loops that collect something from every iteration.
#pragma once

#include <functional>

#include "ops/builder.h"

namespace hardtack {

struct Iteration {
  /// A bool that says whether to go on. Empty means yes.
  Value more;
  Values state;
  /// What this iteration adds to each of the loop's stacks.
  Values rows;
};

/// `index` is an i64 scalar that counts from 0.
using IterationBody = std::function<Iteration(Builder& inner, Value index, const Values& state,
                                              const Values& invariants)>;

/// Runs `body` at most `limit` times, and only while the flag is true. Either may be empty. Gives
/// the final state, then the `stack_count` stacks, whose first axis is the iteration.
Values iterate(Builder& b, Value limit, Value flag, const Values& state, const Values& invariants,
               int stack_count, const IterationBody& body);

}  // namespace hardtack
