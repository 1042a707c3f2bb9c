// The rules by which a Builder folds. Each looks at a node with one result that is about to be
// added, and gives a value of the same type and meaning, or no value if the node is to stay.
#pragma once

#include "ops/builder.h"

namespace hardtack {

/// Tries all the rules below.
Value fold(Builder& b, const Node& node);

/// For a node after a guard that always fails: gives zeros if its operands may not fit.
Value fold_unreachable(Builder& b, const Node& node);

/// Identity views, views of views, and data movement that is a view in disguise. A Broadcast ends
/// up outside of other views.
Value fold_movement(Builder& b, const Node& node);

/// Exact identities, and arithmetic that can be done before its operands are broadcast.
Value fold_arithmetic(Builder& b, const Node& node);

/// Small results of constants, by the evaluator.
Value fold_constants(Builder& b, const Node& node);

/// Small results of integers that are dimensions.
Value fold_symbolic(Builder& b, const Node& node);

/// The most elements that folding computes for one node.
inline constexpr std::int64_t max_folded_elements = 1024;

/// Whether a type has a static shape with no more elements than that.
bool is_foldable_size(const TensorType& type);

/// The condition under which a comparison is true.
op::Condition comparison_condition(ScalarOp function, const Dim& a, const Dim& b);

}  // namespace hardtack
