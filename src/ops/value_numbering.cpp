#include "ops/value_numbering.h"

#include <string_view>

#include "support/overloaded.h"

namespace hardtack {
namespace {

bool is_large(const Tensor& tensor) { return tensor.bytes().size() > 8192; }

class Hasher {
 public:
  std::size_t result() const { return state_; }

  void add(std::size_t word) {
    state_ = (state_ ^ word) * 0x9e3779b97f4a7c15U;
    state_ ^= state_ >> 29;
  }
  void add_dims(const std::vector<Dim>& dims) {
    for (const Dim& dim : dims) add(dim.hash());
  }
  void add_text(std::string_view text) { add(std::hash<std::string_view>{}(text)); }
  void add_tensor(const Tensor& tensor) {
    const auto bytes = tensor.bytes();
    if (is_large(tensor)) return add(std::hash<const void*>{}(bytes.data()));
    add_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  /// Only the attributes in which many nodes with the same operands and types can differ.
  void add_attributes(const Op& op) {
    std::visit(Overloaded{
                   [&](const op::Constant& constant) { add_tensor(constant.value); },
                   [&](const op::Symbolic& symbolic) { add_dims(symbolic.elements); },
                   [&](const op::Slice& slice) { add_dims(slice.starts); },
                   [&](const op::Pad& pad) { add_dims(pad.before); },
                   [&](const op::Transpose& transpose) {
                     for (const int axis : transpose.permutation) add(axis);
                   },
                   [&](const op::Guard& guard) {
                     if (guard.condition) add_dims({guard.condition->left, guard.condition->right});
                   },
                   [&](const op::Composite& composite) { add_text(composite.name); },
                   [](const auto&) {},
               },
               op);
  }

 private:
  std::size_t state_ = 1;
};

bool is_unique(const Node& node) {
  return node.as<op::Input>() || node.as<op::Bind>() || node.as<op::If>() || node.as<op::Loop>();
}

}  // namespace

std::size_t ValueNumbering::Hash::operator()(const Node* node) const {
  Hasher hasher;
  hasher.add(node->op.index());
  hasher.add_attributes(node->op);
  for (const Value operand : node->operands) {
    hasher.add(operand.node->id);
    hasher.add(operand.index);
  }
  for (const TensorType& result : node->results) hasher.add_dims(result.shape);
  return hasher.result();
}

bool ValueNumbering::Equivalent::operator()(const Node* a, const Node* b) const {
  if (a->op.index() != b->op.index()) return false;
  if (a->operands != b->operands || a->results != b->results) return false;
  if (const auto* guard = a->as<op::Guard>()) {
    // Whatever its message, the second of two guards on one condition cannot fail.
    return guard->condition == b->as<op::Guard>()->condition;
  }
  if (const auto* constant = a->as<op::Constant>(); constant && is_large(constant->value)) {
    return constant->value.bytes().data() == b->as<op::Constant>()->value.bytes().data();
  }
  return a->op == b->op;
}

const Node* ValueNumbering::find(const Node& candidate) const {
  const auto found = nodes_.find(&candidate);
  return found == nodes_.end() ? nullptr : *found;
}

void ValueNumbering::insert(const Node& node) {
  if (!is_unique(node)) nodes_.insert(&node);
}

}  // namespace hardtack
