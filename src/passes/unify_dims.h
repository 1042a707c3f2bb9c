#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Gives one name to sizes that must be equal, so that the reshapes which coerce one into the other
/// vanish.
///
/// Guards that concern only the inputs' sizes move to the front, in their order. One that says
/// `atom == size` then has `size` stand for the atom in all that follows it. Guards in bodies, and
/// those on sizes that depend on data, stay where they are and unify nothing.
[[nodiscard]] Graph unify_dims(const Graph& graph);

}  // namespace hardtack
