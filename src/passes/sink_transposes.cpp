// The pass goes through the nodes in order. Where an operand, in the new graph, is a transpose of
// some stored tensor, it applies the node to the stored tensor and transposes the result instead.
// That transpose meets the next node in turn, and the builder joins two that meet.
//
// Throughout, a "layout" is the permutation of such a transpose: axis i of the value is axis
// layout[i] of what is stored.
#include "passes/sink_transposes.h"

#include <algorithm>
#include <unordered_map>

#include "ops/composites.h"
#include "ops/permutation.h"
#include "passes/match.h"
#include "passes/transposed_reshape.h"

namespace hardtack {
namespace {

/// Whether all its operands have the axes of its result.
bool is_pointwise_or_concat(const Node& node) {
  return node.as<op::Elementwise>() || node.as<op::Cast>() || node.as<op::Bitcast>() ||
         node.as<op::Concat>() || is_composite(node, composite_name::gelu);
}

bool lets_transposes_through(const Node& node) {
  return is_pointwise_or_concat(node) || is_view(node) || node.as<op::Pad>() ||
         node.as<op::Gather>() || node.as<op::Reduce>() || node.as<op::PrefixScan>() ||
         node.as<op::WindowReduce>();
}

/// For each node, the reasons to move a transpose past it.
struct Motives {
  std::vector<bool> follows_window;
  std::vector<bool> precedes_transpose;
};

Motives find_motives(const Graph& graph) {
  const auto& nodes = graph.nodes();
  Motives motives{std::vector<bool>(nodes.size()), std::vector<bool>(nodes.size())};
  const auto follows = [&](Value value) -> bool { return motives.follows_window[value.node->id]; };
  for (const auto& node : nodes) {
    motives.follows_window[node->id] =
        node->as<op::Conv>() || node->as<op::WindowReduce>() ||
        (lets_transposes_through(*node) && std::ranges::any_of(node->operands, follows));
  }
  for (std::size_t id = nodes.size(); id-- > 0;) {
    const Node& node = *nodes[id];
    const bool passes_on = motives.precedes_transpose[id] && lets_transposes_through(node);
    if (!passes_on && !node.as<op::Transpose>()) continue;
    for (const Value operand : node.operands) motives.precedes_transpose[operand.node->id] = true;
  }
  return motives;
}

bool is_transposed(Value value) { return without_broadcast(value).as<op::Transpose>() != nullptr; }

/// The builder makes a reshape of a transpose that moves only unit axes. This reads it back.
std::optional<Axes> layout_of_reshape(const Shape& stored, const Shape& shape) {
  if (stored.size() != shape.size() || !differ_only_in_unit_axes(stored, shape))
    return std::nullopt;
  Axes unused = identity_permutation(static_cast<int>(shape.size()));
  Axes layout;
  for (const Dim& size : shape) {
    const auto next = std::ranges::find_if(unused, [&](int axis) { return stored[axis] == size; });
    layout.push_back(*next);
    unused.erase(next);
  }
  return layout;
}

std::optional<Axes> layout_of(Value value) {
  value = without_broadcast(value);
  if (const auto* transpose = value.as<op::Transpose>()) return transpose->permutation;
  if (!value.as<op::Reshape>()) return std::nullopt;
  return layout_of_reshape(value.operand(0).shape(), value.shape());
}

/// The attributes that do to the stored tensor what the node's do to its transpose.
Op on_stored_axes(Op op, const Axes& layout) {
  const Axes inverse = inverse_permutation(layout);
  if (auto* concat = std::get_if<op::Concat>(&op)) {
    concat->axis = layout[concat->axis];
  } else if (auto* scan = std::get_if<op::PrefixScan>(&op)) {
    scan->axis = layout[scan->axis];
  } else if (auto* slice = std::get_if<op::Slice>(&op)) {
    *slice = {permuted(slice->starts, inverse), permuted(slice->steps, inverse)};
  } else if (auto* pad = std::get_if<op::Pad>(&op)) {
    *pad = {permuted(pad->before, inverse), permuted(pad->after, inverse)};
  } else if (auto* pool = std::get_if<op::WindowReduce>(&op)) {
    pool->windows = permuted(pool->windows, inverse);
  } else if (auto* reduce = std::get_if<op::Reduce>(&op)) {
    reduce->axes = permuted(layout, reduce->axes);
    std::ranges::sort(reduce->axes);
  }
  return op;
}

/// The tensor of which `value` is the transpose. The nodes that this makes keep their own origin.
Value stored_form(Builder& b, Value value, const Axes& layout) {
  const Origin origin = b.origin();
  b.set_origin(value.node->origin);
  const Value stored = b.transpose(value, inverse_permutation(layout));
  b.set_origin(origin);
  return stored;
}

/// Applies a node that keeps the rank to stored operands, and transposes its result.
Value apply_to_stored(Builder& b, const Node& node, Values stored, const Axes& layout) {
  if (is_composite(node, composite_name::gelu)) {
    const auto approximation = attribute_of<std::int64_t>(node, "tanh");
    return b.transpose(gelu(b, stored[0], approximation != 0), layout);
  }
  TensorType type = node.results[0];
  type.shape = permuted(type.shape, inverse_permutation(layout));
  return b.transpose(b.add_value(on_stored_axes(node.op, layout), std::move(stored), type), layout);
}

/// The layout of the operand that has the most to lose from being read in another.
std::optional<Axes> leading_layout(const Rewriter& r, const Node& node) {
  std::optional<Axes> best;
  int best_weight = -1;
  for (const Value old : node.operands) {
    const Value operand = r[old];
    std::optional<Axes> layout = layout_of(operand);
    if (!layout || r.is_constant(without_broadcast(old))) continue;
    const int weight = (is_transposed(operand) ? 2 : 0) + (operand.as<op::Broadcast>() ? 0 : 1);
    if (weight <= best_weight) continue;
    best = std::move(layout);
    best_weight = weight;
  }
  return best;
}

/// `may_trade` allows transposing some operands, if at least as many lose their transpose.
Value sink_through_all_operands(Rewriter& r, const Node& node, bool may_trade) {
  const std::optional<Axes> layout = leading_layout(r, node);
  if (!layout) return {};
  Values stored;
  int removed = 0;
  int added = 0;
  for (const Value old : node.operands) {
    stored.push_back(stored_form(r.builder(), r[old], *layout));
    if (r.is_constant(without_broadcast(old))) continue;
    const bool was_transposed = is_transposed(r[old]);
    if (was_transposed != is_transposed(stored.back())) ++(was_transposed ? removed : added);
  }
  if (added > (may_trade ? removed : 0)) return {};
  return apply_to_stored(r.builder(), node, std::move(stored), *layout);
}

Value sink_through_gather(Builder& b, Value stored, Value indices, int axis, const Axes& layout) {
  const int stored_axis = layout[axis];
  Axes new_layout;
  for (const int place : layout) {
    if (place != stored_axis) {
      new_layout.push_back(place < stored_axis ? place : place + indices.rank() - 1);
      continue;
    }
    for (int i = 0; i < indices.rank(); ++i) new_layout.push_back(stored_axis + i);
  }
  return b.transpose(b.gather(stored, indices, stored_axis), new_layout);
}

/// Pooling is fastest when its window does not move along the last axis.
bool becomes_channels_last(const op::WindowReduce& pool, const Axes& layout) {
  return pool.windows.back() != Window{} &&
         pool.windows[inverse_permutation(layout).back()] == Window{};
}

/// `may_trade` allows a reshape to shuffle the stored tensor, so that its layout lasts.
Value sink_through_first_operand(Rewriter& r, const Node& node, bool may_trade) {
  Values operands = r[node.operands];
  const std::optional<Axes> layout = layout_of(operands[0]);
  if (!layout) return {};
  const auto* pool = node.as<op::WindowReduce>();
  if (pool && !becomes_channels_last(*pool, *layout)) return {};
  if (node.as<op::Reshape>() && !is_transposed(operands[0])) return {};

  Builder& b = r.builder();
  operands[0] = stored_form(b, operands[0], *layout);
  if (node.as<op::Reshape>()) {
    return reshape_transposed(b, operands[0], *layout, node.results[0].shape, may_trade);
  }
  if (const auto* gather = node.as<op::Gather>()) {
    return sink_through_gather(b, operands[0], operands[1], gather->axis, *layout);
  }
  return apply_to_stored(b, node, std::move(operands), *layout);
}

}  // namespace

Graph sink_transposes(const Graph& graph) {
  std::unordered_map<const Graph*, Motives> motives_by_graph;
  return rewrite_values(graph, [&](Rewriter& r, const Node& node) {
    // The builder itself joins transposes, and looks for them under broadcasts.
    if (node.as<op::Transpose>() || node.as<op::Broadcast>()) return Value{};
    if (!lets_transposes_through(node) || r.is_constant(node.result())) return Value{};

    const auto [entry, is_new] = motives_by_graph.try_emplace(&r.source());
    if (is_new) entry->second = find_motives(r.source());
    const bool follows_window = entry->second.follows_window[node.id];
    if (!follows_window && !entry->second.precedes_transpose[node.id]) return Value{};
    return is_pointwise_or_concat(node) ? sink_through_all_operands(r, node, follows_window)
                                        : sink_through_first_operand(r, node, follows_window);
  });
}

}  // namespace hardtack
