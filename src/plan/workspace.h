// The workspace is the planned buffers, then each thread's scratch, then the heap.
#pragma once

#include <functional>
#include <map>

#include "plan/program.h"

namespace hardtack::plan {

inline constexpr std::int64_t alignment = 64;

/// A place for buffers that are never alive together. It starts where the highest of the slots
/// below it ends, which keeps live buffers apart whatever their sizes turn out to be.
struct Slot {
  Dim bytes;
  std::vector<int> below;              ///< Earlier slots.
  std::optional<std::int64_t> offset;  ///< If no symbol has a say in it.
};

struct Workspace {
  std::vector<Slot> slots;
  std::map<BufferId, int> slot_of;
  /// A thread's scratch is the largest of these.
  std::vector<Dim> scratch_bytes;
  /// The largest set of planned buffers alive at once, at typical sizes: no plan can need less.
  std::int64_t live_bytes = 0;
};

/// Orders the planned buffers so that they take little room at typical sizes. Equal programs get
/// equal plans.
[[nodiscard]] Workspace plan_workspace(const Program& program);

struct WorkspaceSize {
  std::int64_t planned = 0;
  std::int64_t scratch = 0;       ///< For each thread.
  std::int64_t heap = 0;          ///< Enough for the heap's buffers, if they have these sizes.
  std::int64_t threads_heap = 0;  ///< The part of that which each further thread needs again.

  /// For one thread. Never 0, so that it can be the size of a C array.
  std::int64_t total() const;
};

/// What the workspace comes to, given the value of each size. Sums saturate.
WorkspaceSize measure(const Program& program, const Workspace& workspace,
                      const std::function<std::int64_t(const Dim&)>& value_of);

}  // namespace hardtack::plan
