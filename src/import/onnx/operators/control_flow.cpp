#include <algorithm>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "import/onnx/item_loops.h"
#include "import/onnx/operators.h"
#include "import/onnx/scope.h"
#include "ops/arithmetic.h"
#include "ops/loops.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::onnx {
namespace {

struct RanksDiffer : std::exception {};

struct BranchFails : std::exception {
  BranchFails(const Subgraph& branch, std::string reason)
      : branch(&branch), reason(std::move(reason)) {}

  const Subgraph* branch;
  std::string reason;
};

/// Throws RanksDiffer if a tensor's rank depends on the branch, and BranchFails if one needs an
/// element that is sure not to exist.
Items import_both(Builder& b, Value condition, const Subgraph& then_branch,
                  const Subgraph& else_branch) {
  SharedLayouts layouts;
  std::optional<std::vector<int>> first_ranks;
  const auto import = [&](Builder& inner, const Subgraph& branch, const Values& captures) {
    Values outputs;
    try {
      outputs = layouts.to_parts(inner, branch.import_items(inner, {}, captures));
    } catch (const NoSuchElement& error) {
      throw BranchFails(branch, error.what());
    }
    std::vector<int> ranks;
    for (const Value output : outputs) ranks.push_back(output.rank());
    if (first_ranks && *first_ranks != ranks) throw RanksDiffer();
    first_ranks = ranks;
    return outputs;
  };
  const auto body = [&](const Subgraph& branch, std::size_t first_capture) {
    return [&import, &branch, first_capture](Builder& inner, const Values& captures) {
      return import(inner, branch, sublist(captures, first_capture, branch.captures().size()));
    };
  };
  while (true) {
    try {
      return layouts.to_items(
          b.branch(condition, joined(then_branch.captures(), else_branch.captures()),
                   body(then_branch, 0), body(else_branch, then_branch.captures().size())));
    } catch (const SharedLayouts::Changed&) {
      first_ranks.reset();
    }
  }
}

Items lower_if(Builder& b, NodeView& node) {
  const Value condition = to_scalar(b, node.input(0));
  const Subgraph then_branch(node, "then_branch");
  const Subgraph else_branch(node, "else_branch");
  if (then_branch.output_count() != else_branch.output_count()) {
    throw UserError("one branch has {} outputs and the other {}", then_branch.output_count(),
                    else_branch.output_count());
  }
  const auto keep_only = [&](bool keeps_then, const std::string& otherwise) {
    b.require_all(keeps_then ? condition : logical_not(b, condition), otherwise);
    const Subgraph& kept = keeps_then ? then_branch : else_branch;
    return kept.import_items(b, {}, kept.captures());
  };
  const std::optional<double> known = known_splat(condition);
  if (known && condition.dtype() == DType::boolean) return keep_only(*known != 0, "");
  try {
    return import_both(b, condition, then_branch, else_branch);
  } catch (const BranchFails& failure) {
    return keep_only(failure.branch == &else_branch, failure.reason);
  } catch (const RanksDiffer&) {
    return keep_only(node.scope().importer().guesses.keeps_then_branch(node.proto()),
                     "this input takes a branch whose result has another rank; compile the model "
                     "for it with --shape");
  }
}

/// How many outputs of a body are left after the first `used`.
int stack_count(const Subgraph& body, std::size_t used) {
  const int count = body.output_count() - static_cast<int>(used);
  if (count >= 0) return count;
  throw UserError("its body has {} outputs, but needs {} or more", body.output_count(), used);
}

/// Whether all that a loop's body does with an item of its state is to append one tensor to it.
bool only_appends(Schedules& schedules, const GraphProto& body, std::size_t position) {
  if (position + 2 >= body.inputs.size()) return false;
  std::string_view name = body.inputs[position + 2].name;
  int appended = 0;
  // Nodes come after those that they read, so one pass follows the item through the body.
  std::vector<std::string_view> earlier_names;
  for (const NodeProto* node : schedules.of(body).nodes) {
    const std::vector<std::string_view> read = schedules.names_read_by(*node);
    if (std::ranges::find_first_of(read, earlier_names) != read.end()) return false;
    if (std::ranges::count(read, name) == 0) continue;
    const bool appends = node->op_type == "SequenceInsert" && node->inputs.size() == 2;
    if (!(appends || node->op_type == "Identity") || !node->domain.empty()) return false;
    appended += appends;
    earlier_names.push_back(std::exchange(name, node->outputs.at(0)));
  }
  earlier_names.push_back(name);
  const auto is_the_item = [&](const ValueInfoProto& output) {
    return std::ranges::count(earlier_names, output.name) > 0;
  };
  return appended == 1 && body.outputs[position + 1].name == name &&
         std::ranges::count_if(body.outputs, is_the_item) == 1;
}

Items lower_loop(Builder& b, NodeView& node) {
  const Value limit = node.optional_input(0);
  const Value flag = node.optional_input(1);
  if (!limit && !flag) {
    throw UserError("it has neither a trip count nor a condition, so it never ends")
        .with_hint("give it one of the two");
  }
  const Items initial = node.items(2);
  const Subgraph body(node, "body");
  const int stacks = stack_count(body, 1 + initial.size());
  std::vector<bool> only_grows;
  for (const Item& item : initial) {
    only_grows.push_back(
        item.is_sequence && !item.is_present &&
        only_appends(node.scope().importer().schedules, body.graph(), only_grows.size()));
  }
  const auto step = [&](Builder& inner, Value index, const Items& state, const Values& captures) {
    const Items inputs = joined(Items{index, inner.scalar(DType::boolean, 1)}, state);
    const Items outputs = body.import_items(inner, inputs, captures);
    return ItemIteration{.more = flag ? as_tensor(inner, outputs[0]) : Value{},
                         .state = sublist(outputs, 1, state.size()),
                         .rows = as_tensors(inner, sublist(outputs, 1 + state.size(), stacks))};
  };
  return iterate_items(b, {limit, flag, initial, only_grows, body.captures(), stacks, step});
}

Integers scan_list(NodeView& node, std::string_view name, std::size_t count) {
  Integers values = node.integers(name, Integers(count, 0));
  if (values.size() == count) return values;
  throw UserError("the attribute '{}' has {} values, but needs {}", name, values.size(), count);
}

/// The number of state variables among `count` inputs.
std::size_t state_count(NodeView& node, std::size_t count) {
  const std::int64_t scanned = node.integer("num_scan_inputs");
  if (scanned >= 1 && static_cast<std::size_t>(scanned) <= count) return count - scanned;
  throw UserError("num_scan_inputs is {}, but there are {} inputs", scanned, count);
}

/// Runs `step` on the state and one row of each of the other inputs, for every row.
Values scan_rows(Builder& b, const Values& inputs, std::size_t states, const Values& captures,
                 int stacks,
                 const std::function<Values(Builder&, const Values&, const Values&)>& step) {
  const Values sequences = sublist(inputs, states, inputs.size() - states);
  const Dim steps = expect_min_rank(sequences[0], 1, "a scanned input").dim(0);
  for (const Value sequence : sequences) {
    b.require_equal(expect_min_rank(sequence, 1, "a scanned input").dim(0), steps,
                    "the scanned inputs differ in length");
  }
  const auto body = [&](Builder& inner, Value index, Values arguments, const Values& given) {
    for (std::size_t i = 0; i < sequences.size(); ++i) {
      arguments.push_back(inner.gather(given[i], index, 0));
    }
    const Values outputs =
        step(inner, arguments, sublist(given, sequences.size(), captures.size()));
    return Iteration{.state = sublist(outputs, 0, states),
                     .rows = sublist(outputs, states, stacks)};
  };
  return iterate(b, b.symbolic(steps), {}, sublist(inputs, 0, states), joined(sequences, captures),
                 stacks, body);
}

Values scan(Builder& b, NodeView& node, const Subgraph& body, Values inputs,
            const Values& captures) {
  const std::size_t states = state_count(node, inputs.size());
  const std::size_t scanned = inputs.size() - states;
  const Integers input_axes = scan_list(node, "scan_input_axes", scanned);
  const Integers input_directions =
      scan_list(node, node.opset() < 9 ? "directions" : "scan_input_directions", scanned);
  for (std::size_t i = 0; i < scanned; ++i) {
    Value& x = inputs[states + i];
    x = b.move_axis(x, normalize_axis(input_axes[i], x.rank()), 0);
    if (input_directions[i] != 0) x = reverse(b, x, 0);
  }

  const int stacks = stack_count(body, states);
  Values outputs = scan_rows(b, inputs, states, captures, stacks,
                             [&](Builder& inner, const Values& arguments, const Values& given) {
                               return body.import_into(inner, arguments, given);
                             });

  const Integers output_axes = scan_list(node, "scan_output_axes", stacks);
  const Integers output_directions = scan_list(node, "scan_output_directions", stacks);
  for (int i = 0; i < stacks; ++i) {
    Value& y = outputs[states + i];
    if (output_directions[i] != 0) y = reverse(b, y, 0);
    y = b.move_axis(y, 0, normalize_axis(output_axes[i], y.rank()));
  }
  return outputs;
}

Values lower_scan(Builder& b, NodeView& node) {
  const Subgraph body(node, "body");
  if (node.opset() >= 9) return scan(b, node, body, node.inputs(), body.captures());

  // In opset 8 every input and output has a batch axis, and each item is scanned by itself.
  if (node.optional_input(0)) {
    throw UserError("sequence_lens is not supported").with_hint("export it with opset 9 or later");
  }
  const Values inputs = joined(Values{node.input(1)}, node.inputs(2));
  return scan_rows(b, inputs, 0, body.captures(), body.output_count(),
                   [&](Builder& inner, const Values& item, const Values& captures) {
                     return scan(inner, node, body, item, captures);
                   });
}

}  // namespace

OperatorTable control_flow_operators() {
  return {
      {"If", lower_if, Halves::kept},
      {"Loop", lower_loop, Halves::kept},
      {"Scan", lower_scan, Halves::kept},
  };
}

}  // namespace hardtack::onnx
