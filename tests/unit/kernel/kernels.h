// Kernels made from small graphs, and their structure as text.
#pragma once

#include <string>

#include "kernel/from_graph.h"

namespace hardtack::kernel {

/// One kernel that computes a value from the graph's inputs, with its loops collapsed.
Kernel scalar_kernel(Value value);

/// Each loop as its extent, a "v" if it is vectorised, and the loops inside it.
std::string outline(const Kernel& kernel, const Block& block);

}  // namespace hardtack::kernel
