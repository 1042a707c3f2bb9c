#pragma once

#include <functional>

#include "ir/graph.h"

namespace hardtack {

/// Visits the dimensions that an operation's attributes use: not those in its bodies, nor the
/// symbols that it binds.
void for_each_dim(Op& op, const std::function<void(Dim&)>& visit);

/// Whether a node's results follow from its operands alone, in a bounded time: it has no symbol,
/// seed, loop or effect in it. With constant operands, it is a constant.
bool is_closed(const Node& node);

}  // namespace hardtack
