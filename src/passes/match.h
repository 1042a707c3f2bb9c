#pragma once

#include <optional>
#include <utility>

#include "passes/rewrite.h"

namespace hardtack {

/// The operand of a Broadcast, or else the value itself.
Value without_broadcast(Value value);

bool is_result_of(Value value, ScalarOp function);

/// A value times a constant.
struct Scaled {
  Value value;
  double factor = 1;
};

/// Takes apart a multiplication or a division by one finite constant that is not 0.
std::optional<Scaled> as_scaling(Value value);

/// An attempt to recognise a formula in the old graph, from its last node backwards. It remembers
/// the nodes that it takes apart: the formula's steps. A copy tries an alternative.
///
/// Methods that take a value accept "no value", and then find nothing.
class Match {
 public:
  Match(const Rewriter& rewriter, const Node& root) : rewriter_(&rewriter), root_(&root) {}

  /// Counts the node that made `value` among the steps.
  void take(Value value) { steps_.push_back(value.node); }

  /// The operand of a Broadcast, or else the value itself.
  Value through_broadcast(Value value);
  /// The operand of a function of one operand.
  Value unary(Value value, ScalarOp function);
  /// The operands of a function of two.
  std::pair<Value, Value> binary(Value value, ScalarOp function);
  /// The other operand of an addition of a constant, and that constant.
  std::pair<Value, double> plus_constant(Value value);
  /// The operand of a Reduce. The first call sets `axes`, and later ones must agree with it.
  Value reduction(Value value, ScalarOp combine, Axes& axes);
  /// Takes off multiplications and divisions by finite constants, and the broadcasts between them,
  /// for as long as they have one user.
  Scaled scaled(Value value);

  bool has_one_user(Value value) const { return rewriter_->uses().only_user(value) != nullptr; }

  /// Whether nothing outside of the formula uses a step. If so, new nodes get the steps' origins.
  bool commit() const;

 private:
  const Rewriter* rewriter_;
  const Node* root_;
  std::vector<const Node*> steps_;
};

}  // namespace hardtack
