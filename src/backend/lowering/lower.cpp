#include "backend/lowering/lower.h"

#include <algorithm>

#include "backend/lowering/decided_by_sizes.h"
#include "backend/lowering/launcher.h"
#include "ir/model.h"
#include "plan/lifetimes.h"

namespace hardtack::lowering {
namespace {

using Locations = std::vector<Location>;
using Space = plan::Buffer::Space;

bool has_any(const Shape& shape, const std::vector<Dim>& symbols) {
  return std::find_first_of(shape.begin(), shape.end(), symbols.begin(), symbols.end()) !=
         shape.end();
}

/// Gives each of `symbols` that is an axis of `types` the size that `values` have there.
plan::SetSizes match_sizes(const std::vector<Dim>& symbols, const std::vector<TensorType>& types,
                           std::span<const Value> values) {
  std::map<Dim, Dim> sizes;
  for (std::size_t i = 0; i < types.size(); ++i) {
    for (int axis = 0; axis < types[i].rank(); ++axis) {
      const Dim& size = types[i].shape[axis];
      if (has_any({size}, symbols)) sizes.try_emplace(size, values[i].dim(axis));
    }
  }
  return {{sizes.begin(), sizes.end()}};
}

/// Whether `next` is `state` with some rows changed, and nothing else reads the old rows. That is
/// how a loop collects its outputs, which would take quadratic time if they were copied every turn.
bool only_updates(Value next, Value state, const Uses& uses) {
  return next.as<op::Scatter>() && next.operand(0) == state && uses.users(state).size() == 1 &&
         !uses.is_output(state);
}

/// The strides of a growing state, which has more room along its axis if the caller says so.
Shape strides_with_room(Shape shape, int axis, const plan::Program& program) {
  shape[axis] = max(shape[axis], program.state_room);
  return row_major_strides(shape);
}

/// Lowers one graph: the model's, or a body.
class Lowering {
 public:
  Lowering(Module& module, const Graph& graph, const Locations& inputs, bool is_body)
      : module_(module),
        graph_(graph),
        is_body_(is_body),
        constants_(graph),
        fusion_(fuse(graph, constants_, module)),
        storage_(module, constants_, fusion_),
        launcher_(module, constants_, storage_) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      storage_.set_written(graph.inputs()[i], inputs[i]);
  }

  /// Computes the outputs, each at its destination if it has one.
  void run(const std::vector<std::optional<Location>>& destinations) {
    const Values& outputs = graph_.outputs();
    for (std::size_t i = 0; i < destinations.size(); ++i) {
      if (destinations[i]) storage_.ask_for(outputs[i], *destinations[i]);
    }
    // Buffers are written before the nodes that assemble them, so their sizes are checked first.
    for (const bool early : {true, false}) {
      for (const auto& node : graph_.nodes()) {
        if (guards_input_sizes(*node) == early) lower(*node);
      }
    }
    for (std::size_t i = 0; i < destinations.size(); ++i) {
      if (destinations[i]) launcher_.write(outputs[i], *destinations[i]);
    }
  }

  /// Notes that `rows`, which lie at `from`, are at `to` already if the state has room.
  void keep_in_place(Value rows, const Location& from, const Location& to) {
    storage_.set_written(rows, from);
    kept_[rows] = to;
  }

  Location locate(Value value) { return storage_.find(value).value(); }

  Location fresh_copy(Value value) {
    Location copy = module_.allocate(value.type());
    launcher_.write(value, copy, value.node->origin);
    return copy;
  }

 private:
  template <typename Action>
  void add_step(Action action, const Node& node) {
    module_.program.steps.push_back({std::move(action), node.origin});
  }

  Locations locate(std::span<const Value> values) {
    Locations locations;
    for (const Value value : values) locations.push_back(locate(value));
    return locations;
  }

  bool guards_input_sizes(const Node& node) const {
    const auto* guard = node.as<op::Guard>();
    return guard != nullptr && guard->condition &&
           module_.program.is_known_at_entry(
               Shape{guard->condition->left, guard->condition->right});
  }

  void lower(const Node& node) {
    if (const auto* guard = node.as<op::Guard>()) return lower_guard(node, *guard);
    if (const auto* bind = node.as<op::Bind>()) {
      return add_step(plan::ReadSize{bind->symbol, locate(node.operands[0]).start}, node);
    }
    // A composite is a routine, which runs where its epilogue ends.
    const bool runs = (has_effect(node) && !node.as<op::Composite>()) ||
                      (!node.results.empty() && fusion_.stored.contains(node.result()));
    if (!runs) return;
    if (const auto* branch = node.as<op::If>()) return lower_if(node, *branch);
    if (const auto* loop = node.as<op::Loop>()) return lower_loop(node, *loop);

    const Location to = storage_.destination(node.result());
    write(node, to);
    storage_.set_written(node.result(), to);
  }

  void write(const Node& node, const Location& to) {
    if (const auto chain = fusion_.chains.find(node.result()); chain != fusion_.chains.end()) {
      launcher_.write_chain(chain->second, to);
    } else if (node.as<op::Concat>()) {
      for (int i = 0; i < std::ssize(node.operands); ++i) {
        write_unless_kept(node.operands[i], storage_.part_for({&node, i}), node.origin);
      }
    } else if (node.as<op::Pad>()) {
      launcher_.write(node.operands[0], storage_.part_for({&node, 0}), node.origin);
      launcher_.write_borders(node, to);
    } else if (node.as<op::PrefixScan>()) {
      launcher_.write_prefix_scan(node, to);
    } else if (node.as<op::Scatter>()) {
      launcher_.write_scatter(node, to);
    } else if (node.as<op::Sort>()) {
      launcher_.write_sort(node, positions_read(node), to);
    } else {
      write_unless_kept(node.result(), to, {});
    }
  }

  void write_unless_kept(Value value, const Location& to, const Origin& origin) {
    plan::Program& program = module_.program;
    const std::size_t steps = program.steps.size();
    launcher_.write(value, to, origin);
    const auto kept = kept_.find(value);
    if (kept == kept_.end() || kept->second != to || program.steps.size() == steps) return;
    std::get<plan::Launch>(program.steps.back().action).tiles *= 1 - min(program.state_room, 1);
  }

  /// How many of the first positions in each row of a sort are read.
  Dim positions_read(const Node& sort) {
    const Dim& count = sort.results[0].shape.back();
    if (!uses_) uses_.emplace(graph_);
    const Uses& uses = *uses_;
    if (uses.is_output(sort.result())) return count;
    Dim most = 0;
    for (const Node* user : uses.users(sort.result())) {
      const auto* slice = user->as<op::Slice>();
      if (slice == nullptr || slice->starts.back() != 0 || slice->steps.back() != 1) return count;
      most = max(most, user->result().dim(-1));
    }
    // Any other size might get its value only after the sort.
    const auto is_bound = [&](const Dim& symbol) {
      return count.depends_on(symbol) || module_.program.is_known_at_entry(symbol) ||
             std::any_of(graph_.nodes().begin(), graph_.nodes().begin() + sort.id,
                         [&](const auto& node) {
                           const auto* bind = node->template as<op::Bind>();
                           return bind != nullptr && bind->symbol == symbol;
                         });
    };
    return std::ranges::all_of(most.symbols(), is_bound) ? min(most, count) : count;
  }

  void lower_guard(const Node& node, const op::Guard& guard) {
    if (!guard.condition)
      return add_step(plan::Check{locate(node.operands[0]).start, guard.message}, node);
    plan::Program& program = module_.program;
    const bool at_entry = !is_body_ && guards_input_sizes(node);
    (at_entry ? program.preconditions : program.steps)
        .push_back({plan::Check{*guard.condition, guard.message}, node.origin});
  }

  void lower_if(const Node& node, const op::If& branch) {
    const Locations arguments = locate(std::span(node.operands).subspan(1));
    // A result whose size the branch decides can only be copied once the branch has run.
    Locations results;
    std::vector<std::optional<Location>> destinations;
    for (int i = 0; i < std::ssize(node.results); ++i) {
      const bool varies = has_any(node.results[i].shape, branch.symbols);
      results.push_back(varies ? module_.declare(node.results[i])
                               : storage_.destination(node.result(i)));
      destinations.push_back(varies ? std::nullopt : std::optional(results.back()));
      storage_.set_written(node.result(i), results.back());
    }
    const auto lower_body = [&](const Graph& body) {
      Lowering inner(module_, body, arguments, true);
      inner.run(destinations);
      add_step(match_sizes(branch.symbols, node.results, body.outputs()), node);
      for (std::size_t i = 0; i < results.size(); ++i) {
        if (destinations[i]) continue;
        module_.reserve(results[i]);
        inner.launcher_.write(body.outputs()[i], results[i], node.origin);
      }
    };
    add_step(plan::If{locate(node.operands[0]).start, as_condition(node.operands[0])}, node);
    lower_body(*branch.then_body);
    add_step(plan::Else{}, node);
    lower_body(*branch.else_body);
    add_step(plan::End{}, node);
  }

  void lower_loop(const Node& node, const op::Loop& loop) {
    const std::span<const Value> arguments = std::span(node.operands).subspan(1);
    const std::size_t count = node.results.size();
    add_step(match_sizes(loop.symbols, node.results, arguments), node);
    Locations state;
    for (std::size_t i = 0; i < count; ++i) {
      state.push_back(module_.allocate(node.results[i]));
      launcher_.write(arguments[i], state.back(), node.origin);
      storage_.set_written(node.result(static_cast<int>(i)), state.back());
    }
    const Location flag = fresh_copy(node.operands[0]);
    Locations inputs = state;
    for (const Location& invariant : locate(arguments.subspan(count))) inputs.push_back(invariant);

    std::optional<Dim> turns = count_turns(node);
    if (turns && !module_.program.is_known_at_entry(*turns)) turns.reset();
    add_step(plan::While{flag.start, turns}, node);
    Lowering body(module_, *loop.body, inputs, true);
    std::vector<std::optional<Location>> destinations = {flag};
    const Uses uses(*loop.body);
    for (std::size_t i = 0; i < count; ++i) {
      const bool in_place = only_updates(loop.body->outputs()[i + 1], loop.body->inputs()[i], uses);
      destinations.push_back(in_place ? std::optional(state[i]) : std::nullopt);
    }
    body.run(destinations);
    body.carry(node, loop, state);
    add_step(plan::End{}, node);
  }

  /// Makes this body's outputs the state of the next turn.
  void carry(const Node& node, const op::Loop& loop, const Locations& state) {
    const std::span<const Value> next = std::span(graph_.outputs()).subspan(1);
    // The state and the loop's symbols are about to change, so no source may depend on either.
    std::vector<std::optional<plan::Pointer>> sources(next.size());
    for (std::size_t i = 0; i < next.size(); ++i) {
      const Location source = locate(next[i]);
      if (source == state[i]) continue;
      const bool is_state = std::any_of(state.begin(), state.end(), [&](const Location& location) {
        return location.start.buffer == source.start.buffer;
      });
      const bool is_safe =
          !is_state && source.start.offset.is_constant() && is_dense(source, next[i].shape());
      sources[i] = is_safe ? source.start : fresh_copy(next[i]).start;
    }
    add_step(match_sizes(loop.symbols, node.results, next), node);
    for (std::size_t i = 0; i < next.size(); ++i) {
      if (!sources[i]) continue;
      if (has_any(node.results[i].shape, loop.symbols)) module_.reserve(state[i]);
      module_.copy(node.results[i], {*sources[i], state[i].strides}, state[i], node.origin);
    }
  }

  Module& module_;
  const Graph& graph_;
  const bool is_body_;
  const Constants constants_;
  const Fusion fusion_;
  Storage storage_;
  Launcher launcher_;
  std::map<Value, Location> kept_;
  std::optional<Uses> uses_;  ///< Found when first needed.
};

Location port_location(Module& module, Space space, std::size_t position, const TensorType& type) {
  return {{module.add_buffer({space, type.bytes(), static_cast<std::int64_t>(position)}), 0},
          row_major_strides(type.shape)};
}

}  // namespace

void lower(const Graph& graph, Module& module) {
  plan::Program& program = module.program;
  program.dims = input_symbols(graph);

  Locations inputs;
  for (const Value input : graph.inputs()) {
    inputs.push_back(port_location(module, Space::input, inputs.size(), input.type()));
  }
  std::vector<std::optional<Location>> outputs(graph.outputs().size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TensorType& type = graph.outputs()[i].type();
    if (program.is_known_at_entry(type.shape))
      outputs[i] = port_location(module, Space::output, i, type);
  }

  for (const auto& [output, input, axis] : module.growing_states) {
    inputs[input].strides = strides_with_room(graph.inputs()[input].shape(), axis, program);
    outputs[output]->strides = strides_with_room(graph.outputs()[output].shape(), axis, program);
  }

  Lowering lowering(module, graph, inputs, false);
  for (const auto& [output, input, axis] : module.growing_states) {
    const Value rows = graph.outputs()[output].operand(0);
    lowering.keep_in_place(rows,
                           {inputs[input].start, strides_with_room(rows.shape(), axis, program)},
                           *outputs[output]);
  }
  lowering.run(outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) continue;
    // It is on the heap, in a buffer of its own: nothing of unknown size is placed in another.
    const plan::BufferId buffer = lowering.locate(graph.outputs()[i]).start.buffer;
    HT_ASSERT(program.buffers[buffer].space == Space::heap);
    program.steps.push_back(
        {plan::Publish{static_cast<int>(i), buffer, graph.outputs()[i].shape()}});
  }
  plan::release_heap_buffers(program);
}

}  // namespace hardtack::lowering
