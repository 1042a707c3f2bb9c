#include "ops/fold/fold.h"

#include <algorithm>

namespace hardtack {
namespace {

bool has_no_elements(const TensorType& type) { return std::ranges::count(type.shape, Dim(0)) != 0; }

bool is_splat(const Node& node) {
  return node.as<op::Broadcast>() && node.operands[0].as<op::Constant>() &&
         element_count(node.operands[0].shape()) == 1;
}

/// Whether putting zeros in its place would lose an input or an effect, or gain nothing.
bool must_stay(const Node& node) {
  return node.as<op::Input>() || node.as<op::Constant>() || is_splat(node) || has_effect(node) ||
         node.as<op::If>() || node.as<op::Loop>();
}

Value zeros(Builder& b, const TensorType& type) {
  const Value zero = b.constant(Tensor(type.dtype, Extents(type.rank(), 1)));
  return zero.type() == type ? zero : b.add_value(op::Broadcast{}, {zero}, type);
}

Value fold_empty(Builder& b, const Node& node) {
  const TensorType& type = node.results[0];
  if (has_no_elements(type)) {
    const bool can_be_constant = is_static(type.shape) && (is_splat(node) || !must_stay(node));
    if (can_be_constant) return b.constant(Tensor(type.dtype, to_extents(type.shape)));
    return must_stay(node) ? Value{} : zeros(b, type);
  }
  if (node.operands.empty() || !has_no_elements(node.operands[0].type())) return {};
  if (node.as<op::MatMul>() || node.as<op::Conv>()) return zeros(b, type);
  if (node.as<op::Pad>()) return b.broadcast_to(node.operands[1], type.shape);
  if (const auto* reduce = node.as<op::Reduce>()) {
    return b.broadcast_to(b.constant(identity_of(reduce->combine, type.dtype)), type.shape);
  }
  return {};
}

bool slice_fits(const op::Slice& slice, const Shape& from, const Shape& to) {
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    const Dim& first = slice.starts[axis];
    for (const Dim& end : {first, first + (to[axis] - 1) * slice.steps[axis]}) {
      if (!provably_le(0, end) || !provably_lt(end, from[axis])) return false;
    }
  }
  return true;
}

/// Whether the node makes sense without the guards before it.
bool operand_fits(const Node& node) {
  const Shape& to = node.results[0].shape;
  if (std::ranges::any_of(to, [](const Dim& size) { return provably_lt(size, 0); })) return false;
  if (node.operands.empty()) return true;
  const Shape& from = node.operands[0].shape();
  if (const auto* slice = node.as<op::Slice>()) return slice_fits(*slice, from, to);
  if (node.as<op::Reshape>()) return element_count(from) == element_count(to);
  if (node.as<op::Gather>()) return !has_no_elements(node.operands[0].type());
  return node.as<op::Elementwise>() || node.as<op::Cast>() || node.as<op::Concat>() ||
         node.as<op::Broadcast>() || node.as<op::Transpose>() || node.as<op::Reduce>();
}

}  // namespace

bool is_foldable_size(const TensorType& type) {
  return is_static(type.shape) && element_count(type.shape).value() <= max_folded_elements;
}

Value fold(Builder& b, const Node& node) {
  if (node.as<op::Constant>() || node.as<op::Input>()) return {};
  for (const auto rule :
       {fold_empty, fold_movement, fold_arithmetic, fold_constants, fold_symbolic}) {
    if (const Value folded = rule(b, node)) return folded;
  }
  return {};
}

Value fold_unreachable(Builder& b, const Node& node) {
  // The rest folds as usual, so that shapes which the model computes are still known.
  if (must_stay(node)) return {};
  return operand_fits(node) ? fold(b, node) : zeros(b, node.results[0]);
}

}  // namespace hardtack
