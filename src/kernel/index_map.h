// Which elements of its operands each element of a node's result reads. Fusion uses these maps to
// count what a kernel would compute, and from_graph.h to build it.
#pragma once

#include "ir/graph.h"
#include "kernel/index.h"

namespace hardtack::kernel {

/// A loop over the elements that a node combines.
struct Range {
  Dim index;
  Dim begin;
  Dim end;
};

struct Reads {
  std::vector<Range> loops;     ///< Outermost first.
  std::vector<Index> operands;  ///< In terms of the result's index, the loops and `chosen`.
  std::optional<Dim> chosen;    ///< For a Gather, the symbol that stands for its index.
};

/// Whether any one element of its result can be computed alone.
bool has_index_map(const Node& node);

/// Whether an element costs only arithmetic on its index: a view, an Iota or a Symbolic.
bool is_free(const Node& node);

/// Whether its elements combine many: a Reduce, WindowReduce, MatMul or Conv.
bool is_reduction(const Node& node);

bool is_exact_gelu(const Node& node);

Reads reads_of(const Node& node, const Index& index);

/// Where the operand's element at `index` goes, for a Reshape or a Transpose.
Index forward_index(const Node& view, const Index& index);

}  // namespace hardtack::kernel
