// A file of a hundred bytes can describe a constant of a hundred gigabytes.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"

namespace hardtack {

/// A constant may grow to this size however little it is made from.
inline constexpr std::int64_t harmless_bytes = std::int64_t{64} << 20;

/// The nodes that a value needs, in graph order.
std::vector<const Node*> ancestors_of(Value value);

/// Whether computing a constant would hold a tensor that is larger than `allowance`, and far larger
/// than all the stored data that it is made from.
bool is_outsized(Value constant, std::int64_t allowance = harmless_bytes);

/// Throws UserError, for a constant that cannot be left to the run.
void refuse_if_outsized(Value constant, std::int64_t allowance = harmless_bytes);

}  // namespace hardtack
