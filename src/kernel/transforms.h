// Transforms of kernels, in the order in which they are applied.
#pragma once

#include "ir/graph.h"
#include "kernel/kernel.h"

namespace hardtack::kernel {

/// Drops the statements that no store needs.
void remove_unused(Kernel& kernel);

/// Joins nested loops into one wherever no address gets a division by it.
void collapse_loops(Kernel& kernel);

/// Adds long runs of floats in blocks, so that a large total does not swallow its later terms.
void split_long_sums(Kernel& kernel);

/// Has one loop of each nest run `lanes` turns at once: across results if that reads memory in
/// order, and otherwise along the reduction. A loop that cannot stays scalar.
void vectorize(Kernel& kernel, int lanes);

/// Makes a kernel with no loops work on `lanes` values of `index` at once, starting at a multiple
/// of that. Its nodes must all have a vector form.
void vectorize_epilogue(Kernel& kernel, const Dim& index, int lanes);

/// Makes one statement of a vector times its own sigmoid, which then takes half the time.
void join_gates(Kernel& kernel);

/// Whether an element-by-element node can be computed on vectors.
bool has_vector_form(const Node& node);

/// Has short innermost loops of integers make several turns in each pass. It is for Solana, where a
/// loop's own instructions cost as much as any others.
void unroll(Kernel& kernel);

struct Tiling {
  Dim count;
  /// The symbols for the range of tiles that one call computes.
  Dim begin;
  Dim end;
};

/// How much of a kernel one tile is.
struct Granularity {
  /// Turns of a tile, where one loop is all there is: if it holds no loop, and if it does.
  std::int64_t plain_turns = 1;
  std::int64_t reducing_turns = 1;
  /// Otherwise a tile holds all of the innermost loop, unless that has more turns than this.
  std::optional<std::int64_t> longest_row;
};

/// Turns the outer parallel loops into one range of independent tiles.
Tiling tile(Kernel& kernel, const Granularity& granularity);

}  // namespace hardtack::kernel
