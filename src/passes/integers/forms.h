// Which nodes have an integer form, and what it is.
#pragma once

#include "passes/integers/operands.h"

namespace hardtack::block_float {

/// Whether blocks stand in for this type. Whoever asks for f64 wants more than they have.
bool is_approximated(DType dtype);

/// Whether a table computes this node, at a small part of the cost in floats.
bool is_curve(const Node& node);

/// The result of a node that gives floats, or nothing if it is better left in floats.
std::optional<Block> block_form(Operands& operands, const Node& node);

/// The result of a node that compares floats, or no value if it does not, or is better left so.
Value comparison_form(Operands& operands, const Node& node);

}  // namespace hardtack::block_float
