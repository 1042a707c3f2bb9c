#pragma once

#include "plan/program.h"

namespace hardtack::plan {

/// The steps, both included, during which a buffer must keep its bytes.
struct Lifetime {
  int first = -1;
  int last = -1;

  bool is_empty() const { return first < 0; }
};

/// One for each buffer. A buffer that a branch or a loop uses but did not start lives to its end.
[[nodiscard]] std::vector<Lifetime> find_lifetimes(const Program& program);

/// Adds a Release after the last use of each heap buffer that the caller is not given.
void release_heap_buffers(Program& program);

}  // namespace hardtack::plan
