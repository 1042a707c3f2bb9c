// How a node enters a graph, and the nodes that have no operands.
#include "ops/builder.h"

#include <array>

#include "ops/builder_state.h"
#include "ops/fold/fold.h"

namespace hardtack {
namespace {

void check_result(const TensorType& type) {
  if (type.rank() > max_rank) {
    throw UserError("a tensor has {} axes, and at most {} are supported", type.rank(), max_rank);
  }
  // Counting the bytes refuses a size that overflows.
  if (is_static(type.shape)) static_cast<void>(type.bytes());
}

bool always_fails(const Node& guard) {
  const auto& condition = guard.as<op::Guard>()->condition;
  return condition ? decide(*condition) == false : known_splat(guard.operands[0]) == 0.0;
}

bool always_holds(const Node& guard) {
  const auto& condition = guard.as<op::Guard>()->condition;
  return condition ? decide(*condition) == true : known_splat(guard.operands[0]) == 1.0;
}

Values results_of(const Node& node) {
  Values results;
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    results.push_back(node.result(static_cast<int>(i)));
  }
  return results;
}

std::vector<bool> find_live_nodes(const Graph& graph, const Values& outputs) {
  std::vector<bool> live(graph.nodes().size());
  for (const Value output : outputs) live[output.node->id] = true;
  for (std::size_t id = live.size(); id-- > 0;) {
    const Node& node = *graph.nodes()[id];
    if (node.as<op::Input>() || has_effect(node)) live[id] = true;
    if (!live[id]) continue;
    for (const Value operand : node.operands) live[operand.node->id] = true;
  }
  return live;
}

bool belongs_to(const Graph& graph, Value value) {
  return value && std::cmp_less(value.node->id, graph.nodes().size()) &&
         graph.nodes()[value.node->id].get() == value.node;
}

}  // namespace

const Origin& Builder::State::origin_of(const Node& node) const {
  const auto merged = merged_origins.find(&node);
  return merged == merged_origins.end() ? node.origin : merged->second;
}

Builder::Builder() : state_(std::make_unique<State>()) {}
Builder::Builder(Builder&&) noexcept = default;
Builder& Builder::operator=(Builder&&) noexcept = default;
Builder::~Builder() = default;

Graph Builder::finish(const Values& outputs) && {
  const std::unique_ptr<State> state = std::move(state_);
  for (const Value output : outputs) HT_ASSERT(belongs_to(state->graph, output));
  const std::vector<bool> live = find_live_nodes(state->graph, outputs);

  std::vector<const Node*> copies(live.size());
  const auto copies_of = [&](Values values) {
    for (Value& value : values) value.node = copies[value.node->id];
    return values;
  };
  Graph graph;
  for (const auto& node : state->graph.nodes()) {
    if (!live[node->id]) continue;
    copies[node->id] =
        &graph.add(node->op, copies_of(node->operands), node->results, state->origin_of(*node));
  }
  graph.set_outputs(copies_of(outputs));
  return graph;
}

void Builder::set_origin(Origin origin) { state_->origin = std::move(origin); }

const Origin& Builder::origin() const { return state_->origin; }

void Builder::absorb(const Node& node) { merge_origin(state_->origin, state_->origin_of(node)); }

Values Builder::add_node(Op op, Values operands, std::vector<TensorType> results) {
  for (const Value operand : operands) HT_ASSERT(belongs_to(state_->graph, operand));
  for (const TensorType& result : results) check_result(result);
  Node node{std::move(op), std::move(operands), std::move(results)};

  if (node.as<op::Guard>()) {
    if (always_holds(node)) return {};
    if (always_fails(node)) state_->is_unreachable = true;
  } else if (node.results.size() == 1) {
    Origin own_origin = state_->origin;
    const Value folded = state_->is_unreachable ? fold_unreachable(*this, node) : fold(*this, node);
    state_->origin = std::move(own_origin);
    if (folded) {
      HT_ASSERT(folded.type() == node.results[0]);
      return {folded};
    }
  }

  if (const Node* equal = state_->numbering.find(node)) {
    // Half of a model may ask for the constant 1, and nobody wants that list.
    if (!equal->operands.empty()) {
      Origin& merged = state_->merged_origins.try_emplace(equal, equal->origin).first->second;
      merge_origin(merged, state_->origin);
    }
    return results_of(*equal);
  }
  const Node& added = state_->graph.add(std::move(node.op), std::move(node.operands),
                                        std::move(node.results), state_->origin);
  state_->numbering.insert(added);
  return results_of(added);
}

Value Builder::add_value(Op op, Values operands, TensorType result) {
  return add_node(std::move(op), std::move(operands), {std::move(result)})[0];
}

Value Builder::input(TensorType type) { return add_value(op::Input{}, {}, std::move(type)); }

Value Builder::constant(Tensor value) {
  TensorType type = value.type();
  return add_value(op::Constant{std::move(value)}, {}, std::move(type));
}

Value Builder::scalar(DType dtype, double value) {
  return constant(Tensor::from_doubles(dtype, {}, std::array{value}));
}

Value Builder::full(DType dtype, const Shape& shape, double value) {
  return broadcast_to(scalar(dtype, value), shape);
}

Value Builder::symbolic(const Dim& scalar) { return symbolic({scalar}, {}); }

Value Builder::symbolic(std::vector<Dim> elements, Shape shape) {
  HT_ASSERT(element_count(shape) == static_cast<std::int64_t>(elements.size()));
  return add_value(op::Symbolic{std::move(elements)}, {}, {DType::i64, std::move(shape)});
}

Value Builder::iota(const Dim& count) { return add_value(op::Iota{}, {}, {DType::i64, {count}}); }

Value Builder::iota(const Shape& shape, int axis) {
  Shape line(shape.size(), 1);
  line.at(axis) = shape[axis];
  return broadcast_to(reshape(iota(shape[axis]), line), shape);
}

Value Builder::seed() { return add_value(op::Seed{}, {}, {DType::u64, {}}); }

}  // namespace hardtack
