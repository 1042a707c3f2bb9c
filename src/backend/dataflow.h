// Where a planned model's data comes from and where it lies, for drawing it. Steps are numbered as
// in Report, and sizes are the typical ones, for one thread.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

namespace hardtack {

/// What something in a graph reads.
struct Sources {
  std::set<int> inputs;  ///< Of the model.
  std::set<int> nodes;   ///< Earlier ones.
};

struct Wiring {
  std::vector<Sources> nodes;
  std::vector<Sources> outputs;
};

/// A buffer of the workspace, and the steps, both included, during which it keeps its bytes.
struct Tenancy {
  int first_step = 0;
  int last_step = 0;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

struct Dataflow {
  Wiring wiring;  ///< Its nodes are the steps.
  /// For each step, the packed weights that it is the first to read.
  std::vector<std::int64_t> weights_bytes;
  std::vector<Tenancy> buffers;
  // The tiers of the workspace. The buffers above lie in the first.
  std::int64_t planned_bytes = 0;
  std::int64_t scratch_bytes = 0;
  std::int64_t heap_bytes = 0;
};

}  // namespace hardtack
