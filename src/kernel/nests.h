// What choosing a deal and making it must agree on: the nests of loops in a kernel.
#pragma once

#include <cstdint>

#include "kernel/kernel.h"

namespace hardtack::kernel {

inline const Loop& loop_at(const Kernel& kernel, Ref ref) { return *kernel[ref].as<Loop>(); }

/// All the parallel loops, from the outermost inwards. Each is the last statement of the one
/// before.
Block parallel_nest(const Kernel& kernel);

/// The statements outside a nest and in its loops, as if those were one loop.
Block statements_of(const Kernel& kernel, Block outside, const Block& nest);

/// A loop and those inside it that can be joined with it without repeating any other loop.
Block joinable_nest(const Kernel& kernel, Ref loop);

Dim turns_of(const Loop& loop);

/// A size to plan for. One that is dynamic counts as at least `least`, whatever is typical.
double estimate(const Dim& size, std::int64_t least);

/// The turns of all the loops of a nest, in the same way.
double estimate_turns(const Kernel& kernel, const Block& nest, std::int64_t least);

/// Whether a team had better go through a serial loop together, and share the loops inside it.
bool is_shared_within(const Kernel& kernel, Ref loop);

enum class RowKind : std::uint8_t { reduces, scans, scatters, sorts };

/// What the innermost parallel loop does. A kernel with no other loops counts as one that reduces.
RowKind row_kind(const Kernel& kernel);

}  // namespace hardtack::kernel
