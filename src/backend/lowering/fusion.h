// Fusion: which values go to memory. Everything between two of them is one kernel.
#pragma once

#include <map>
#include <set>

#include "backend/lowering/constants.h"

namespace hardtack::lowering {

/// What fusion needs to know of a back end's routines, which are its hand-written kernels.
class Routines {
 public:
  virtual ~Routines() = default;

  virtual bool has_routine(const Node& node, const Constants& constants) const = 0;
  /// Whether the node's routine packs its second operand, which is then never in memory as it is.
  virtual bool packs_weights(const Node& node, const Constants& constants) const = 0;
  /// Whether the node's routine can reach an operand through its views, by strides alone.
  virtual bool reads_in_place(const Node& node, Value operand,
                              const Constants& constants) const = 0;
  /// Whether routines can apply the nodes that follow them before they store their results.
  virtual bool have_epilogues() const = 0;
  /// Whether an epilogue can apply this node. Unless a back end knows better, it must vectorise.
  virtual bool fits_in_epilogue(const Node& node) const;
  /// Whether a node that has no routine must still end a kernel.
  virtual bool ends_kernel(const Node&) const { return false; }
  /// How often a costly function such as exp may be computed for one element, to save a kernel.
  virtual std::size_t most_costly_repeats() const { return 1; }
};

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
[[nodiscard]] Fusion fuse(const Graph& graph, const Constants& constants, const Routines& routines);

}  // namespace hardtack::lowering
