// Arithmetic on blocks. The operands of each have one shape.
#pragma once

#include <optional>
#include <vector>

#include "passes/integers/block.h"

namespace hardtack::block_float {

/// The same numbers in one unit, if they have one exponent and are of like size, or are 0.
std::optional<std::vector<Block>> in_common_units(Builder& b, const std::vector<Block>& blocks);

/// Covers the mantissas of all, which have one unit. It has the exponent of the first.
Block holding_any_of(const std::vector<Block>& blocks, Value mantissas);

Block negate(Builder& b, const Block& x);
Block absolute(Builder& b, const Block& x);
/// `function` is add or sub.
Block add(Builder& b, ScalarOp function, const Block& x, const Block& y);
Block multiply(Builder& b, const Block& x, const Block& y);

/// By finite f64 constants that broadcast to `x`. Nothing runs yet: see Block::factors.
Block scale(Builder& b, const Block& x, Value factors);
Block scale(Builder& b, const Block& x, double factor);

/// Is as accurate as the larger operand, and exact if they have one exponent and unit.
Value compare(Builder& b, ScalarOp comparison, const Block& x, const Block& y);
/// What is chosen keeps its accuracy, however large the other is.
Block select(Builder& b, Value condition, const Block& x, const Block& y);
/// `function` is min or max. It is as accurate as the larger operand.
Block extreme(Builder& b, ScalarOp function, const Block& x, const Block& y);
/// For finite `low` < `high`. The result's exponent is a constant.
Block clip(Builder& b, const Block& x, double low, double high);

/// `combine` is add, or else min or max, and then the exponent is the same along `axes`.
Block reduce(Builder& b, ScalarOp combine, const Block& x, const Axes& axes);

/// The axes along which a pool does more than copy.
Axes pooled_axes(const Node& pool);
/// As reduce(), for an op::WindowReduce in which every window meets the input.
Block pool(Builder& b, const Node& pool, const Block& x);

}  // namespace hardtack::block_float
