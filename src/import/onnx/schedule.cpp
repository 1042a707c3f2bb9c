#include "import/onnx/schedule.h"

#include <algorithm>
#include <set>
#include <string>
#include <unordered_map>

#include "support/error.h"

namespace hardtack::onnx {
namespace {

using Names = std::vector<std::string_view>;

/// For each name, the position of the node that defines it.
using Producers = std::unordered_map<std::string_view, std::size_t>;
/// The producer of an input or an initializer.
constexpr std::size_t no_node = -1;

Producers find_producers(const GraphProto& graph) {
  Producers producers;
  const auto define = [&](std::string_view name, std::size_t node) {
    if (name.empty() || producers.emplace(name, node).second) return;
    throw UserError("the tensor '{}' is defined twice", name)
        .with_hint("every tensor needs a name of its own: rename one, or export the model again");
  };
  for (const ValueInfoProto& input : graph.inputs) define(input.name, no_node);
  // An initializer may be listed as an input too.
  for (const TensorProto& initializer : graph.initializers) producers.erase(initializer.name);
  for (const TensorProto& initializer : graph.initializers) define(initializer.name, no_node);
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string_view output : graph.nodes[i].outputs) define(output, i);
  }
  return producers;
}

struct Visit {
  std::size_t node;
  std::size_t next_read = 0;
};

[[noreturn]] void fail_with_cycle(const GraphProto& graph, const std::vector<Visit>& path,
                                  std::size_t repeated) {
  constexpr int most_shown = 8;
  std::string cycle = fmt::format("'{}'", graph.nodes[repeated].name);
  int shown = 0;
  for (auto visit = path.rbegin(); visit->node != repeated; ++visit, ++shown) {
    if (shown < most_shown) cycle += fmt::format(" -> '{}'", graph.nodes[visit->node].name);
    if (shown == most_shown) cycle += " -> ...";
  }
  throw UserError("the graph has a cycle: {} -> '{}'", cycle, graph.nodes[repeated].name)
      .with_hint("no node may depend on its own result; write a recurrence with Loop or Scan");
}

/// Keeps the file's order where that is valid. The search has its own stack, as graphs are deep.
std::vector<std::size_t> sort_nodes(const GraphProto& graph, const Producers& producers,
                                    const std::vector<Names>& reads) {
  enum class State : std::uint8_t { unseen, on_path, placed };
  std::vector<State> states(graph.nodes.size(), State::unseen);
  std::vector<std::size_t> order;
  std::vector<Visit> path;
  const auto enter = [&](std::size_t node) {
    if (node == no_node || states[node] == State::placed) return;
    if (states[node] == State::on_path) fail_with_cycle(graph, path, node);
    states[node] = State::on_path;
    path.push_back({node});
  };
  for (std::size_t root = 0; root < graph.nodes.size(); ++root) {
    for (enter(root); !path.empty();) {
      Visit& visit = path.back();
      if (visit.next_read < reads[visit.node].size()) {
        const auto producer = producers.find(reads[visit.node][visit.next_read++]);
        if (producer != producers.end()) enter(producer->second);
      } else {
        states[visit.node] = State::placed;
        order.push_back(visit.node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace

const Schedule& Schedules::of(const GraphProto& graph) {
  if (const auto found = known_.find(&graph); found != known_.end()) return found->second;

  const Producers producers = find_producers(graph);
  std::vector<Names> reads;
  reads.reserve(graph.nodes.size());
  for (const NodeProto& node : graph.nodes) reads.push_back(names_read_by(node));
  const std::vector<std::size_t> order = sort_nodes(graph, producers, reads);

  std::vector<bool> is_needed(graph.nodes.size());
  std::set<std::string_view> captures;
  const auto need = [&](std::string_view name) {
    const auto producer = producers.find(name);
    if (producer == producers.end()) {
      captures.insert(name);
    } else if (producer->second != no_node) {
      is_needed[producer->second] = true;
    }
  };
  Schedule schedule;
  for (const ValueInfoProto& output : graph.outputs) need(output.name);
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (!is_needed[*node]) continue;
    schedule.nodes.push_back(&graph.nodes[*node]);
    for (const std::string_view name : reads[*node]) need(name);
  }
  std::reverse(schedule.nodes.begin(), schedule.nodes.end());
  schedule.captures.assign(captures.begin(), captures.end());
  return known_[&graph] = std::move(schedule);
}

std::vector<std::string_view> Schedules::names_read_by(const NodeProto& node) {
  Names names = node.inputs;
  std::erase(names, "");
  for (const AttributeProto& attribute : node.attributes) {
    if (!attribute.graph) continue;
    const Names& captures = of(*attribute.graph).captures;
    names.insert(names.end(), captures.begin(), captures.end());
  }
  return names;
}

}  // namespace hardtack::onnx
