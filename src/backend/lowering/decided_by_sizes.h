// Finds the control flow that follows from sizes alone, so that nobody needs to read its flag.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace hardtack::lowering {

/// When a bool scalar is true, if it compares two sizes.
std::optional<op::Condition> as_condition(Value flag);

/// How often a Loop's body runs, if it counts from 0 up to a limit that no data has a say in.
std::optional<Dim> count_turns(const Node& loop);

}  // namespace hardtack::lowering
