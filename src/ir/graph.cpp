#include "ir/graph.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace hardtack {

void merge_origin(Origin& into, const Origin& more) {
  // A node that thousands of others fold into would otherwise take quadratic time.
  constexpr std::size_t most = 64;
  for (const auto& source : more) {
    if (into.size() == most) return;
    if (std::find(into.begin(), into.end(), source) == into.end()) into.push_back(source);
  }
}

std::string to_string(const Origin& origin) {
  std::vector<std::string> parts;
  for (const auto& source : origin) {
    parts.push_back(fmt::format("{} ({})", source->name, source->op_type));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

const TensorType& Value::type() const {
  HT_ASSERT(node != nullptr);
  return node->results.at(index);
}

const Dim& Value::dim(int axis) const { return shape().at(axis < 0 ? axis + rank() : axis); }

Value Value::operand(int position) const { return node->operands.at(position); }

std::strong_ordering Value::operator<=>(const Value& other) const {
  const auto key = [](const Value& value) {
    return std::tuple(value.node != nullptr ? value.node->id : -1, value.index, value.node);
  };
  return key(*this) <=> key(other);
}

const Node& Graph::add(Op op, Values operands, std::vector<TensorType> results, Origin origin) {
  nodes_.push_back(
      std::make_unique<const Node>(Node{std::move(op), std::move(operands), std::move(results),
                                        std::move(origin), static_cast<int>(nodes_.size())}));
  const Node& node = *nodes_.back();
  if (node.as<op::Input>() != nullptr) inputs_.push_back(node.result());
  return node;
}

bool is_view(const Node& node) {
  return node.as<op::Reshape>() || node.as<op::Transpose>() || node.as<op::Broadcast>() ||
         node.as<op::Slice>();
}

Value under_views(Value value) {
  while (is_view(*value.node)) value = value.operand(0);
  return value;
}

bool is_composite(const Node& node, std::string_view name) {
  const auto* composite = node.as<op::Composite>();
  return composite != nullptr && composite->name == name;
}

bool has_effect(const Node& node) {
  if (node.as<op::Guard>() || !symbols_bound_by(node.op).empty()) return true;
  for (const Graph* body : bodies_of(node.op)) {
    for (const auto& inner : body->nodes()) {
      if (has_effect(*inner)) return true;
    }
  }
  return false;
}

Uses::Uses(const Graph& graph) {
  for (const auto& node : graph.nodes()) {
    entries_.emplace_back(node->results.size());
    for (const Value operand : node->operands) {
      entries_[operand.node->id][operand.index].users.push_back(node.get());
    }
  }
  for (const Value output : graph.outputs()) {
    entries_[output.node->id][output.index].is_output = true;
  }
}

const std::vector<const Node*>& Uses::users(Value value) const {
  return entries_.at(value.node->id).at(value.index).users;
}

bool Uses::is_output(Value value) const {
  return entries_.at(value.node->id).at(value.index).is_output;
}

const Node* Uses::only_user(Value value) const {
  const std::vector<const Node*>& all = users(value);
  if (is_output(value) || all.empty() || all.front() != all.back()) return nullptr;
  return all.front();
}

}  // namespace hardtack
