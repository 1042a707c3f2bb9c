#include <cmath>

#include "ops/fold/fold.h"

namespace hardtack {
namespace {

/// Whether `x function operand` is `x`, bit for bit. Adding 0.0 is not: it turns -0.0 into 0.0.
bool is_right_identity(ScalarOp function, Value operand) {
  const std::optional<double> splat = known_splat(operand);
  if (!splat) return false;
  const DType dtype = operand.dtype();
  switch (function) {
    case ScalarOp::mul:
    case ScalarOp::div:
    case ScalarOp::pow: return *splat == 1;
    case ScalarOp::add: return *splat == 0 && (!is_float(dtype) || std::signbit(*splat));
    case ScalarOp::sub: return *splat == 0 && !std::signbit(*splat);
    case ScalarOp::bit_or:
    case ScalarOp::bit_xor: return *splat == 0;
    case ScalarOp::bit_and: return *splat == 1 && dtype == DType::boolean;
    default: return false;
  }
}

bool commutes(ScalarOp function) {
  return function != ScalarOp::div && function != ScalarOp::pow && function != ScalarOp::sub;
}

Value fold_identity(Builder& b, ScalarOp function, const Values& x) {
  if (function == ScalarOp::select) {
    if (const auto condition = known_splat(x[0])) return *condition != 0 ? x[1] : x[2];
    return x[1] == x[2] ? x[1] : Value{};
  }
  if (x.size() != 2) return {};
  if (is_right_identity(function, x[1])) return x[0];
  if (commutes(function) && is_right_identity(function, x[0])) return x[1];
  if (function == ScalarOp::pow && known_splat(x[1]) == 2.0) return b.mul(x[0], x[0]);
  return {};
}

/// Whether a cast from `narrow` to `wide` and back changes nothing.
bool survives_round_trip(DType narrow, DType wide) {
  if (narrow == DType::boolean) return true;
  return is_float(narrow) == is_float(wide) && size_of(narrow) < size_of(wide);
}

Value fold_cast(Value x, DType to) {
  if (x.dtype() == to) return x;
  const bool comes_back = x.as<op::Cast>() && x.operand(0).dtype() == to;
  return comes_back && survives_round_trip(to, x.dtype()) ? x.operand(0) : Value{};
}

/// Works on the smallest shape that all operands are broadcast from, and broadcasts the result.
Value compute_before_broadcast(Builder& b, const Node& node) {
  const TensorType& type = node.results[0];
  Shape core(type.rank(), 1);
  for (const Value operand : node.operands) {
    if (!operand.as<op::Broadcast>()) return {};
    for (int axis = 0; axis < type.rank(); ++axis) {
      const Dim& size = operand.operand(0).dim(axis);
      if (size != 1 && size != core[axis]) core[axis] = core[axis] == 1 ? size : type.shape[axis];
    }
  }
  if (core == type.shape) return {};

  Values operands;
  for (const Value operand : node.operands) {
    operands.push_back(b.add_value(op::Broadcast{}, {operand.operand(0)}, {operand.dtype(), core}));
  }
  const Value result = b.add_value(node.op, std::move(operands), {type.dtype, core});
  return b.add_value(op::Broadcast{}, {result}, type);
}

}  // namespace

Value fold_arithmetic(Builder& b, const Node& node) {
  const TensorType& type = node.results[0];
  if (node.as<op::Reduce>()) return node.operands[0].type() == type ? node.operands[0] : Value{};

  Value same;
  if (const auto* elementwise = node.as<op::Elementwise>()) {
    same = fold_identity(b, elementwise->function, node.operands);
  } else if (node.as<op::Cast>()) {
    same = fold_cast(node.operands[0], type.dtype);
  } else if (!node.as<op::Bitcast>()) {
    return {};
  }
  return same ? same : compute_before_broadcast(b, node);
}

}  // namespace hardtack
