#include <exception>
#include <optional>

#include "import/onnx/operators.h"
#include "import/onnx/scope.h"
#include "ops/arithmetic.h"
#include "ops/loops.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::onnx {
namespace {

struct RanksDiffer : std::exception {};

/// Throws RanksDiffer if an output's rank depends on the branch.
Values import_both(Builder& b, Value condition, const Subgraph& then_branch,
                   const Subgraph& else_branch) {
  std::optional<std::vector<int>> first_ranks;
  const auto body = [&](const Subgraph& branch, std::size_t first_capture) {
    return [&first_ranks, &branch, first_capture](Builder& inner, const Values& captures) {
      const Values own = sublist(captures, first_capture, branch.captures().size());
      Values outputs = branch.import_into(inner, {}, own);
      std::vector<int> ranks;
      for (const Value output : outputs) ranks.push_back(output.rank());
      if (first_ranks && *first_ranks != ranks) throw RanksDiffer();
      first_ranks = ranks;
      return outputs;
    };
  };
  return b.branch(condition, joined(then_branch.captures(), else_branch.captures()),
                  body(then_branch, 0), body(else_branch, then_branch.captures().size()));
}

Values lower_if(Builder& b, NodeView& node) {
  const Value condition = to_scalar(b, node.input(0));
  const Subgraph then_branch(node, "then_branch");
  const Subgraph else_branch(node, "else_branch");
  if (then_branch.output_count() != else_branch.output_count()) {
    throw UserError("one branch has {} outputs and the other {}", then_branch.output_count(),
                    else_branch.output_count());
  }
  try {
    return import_both(b, condition, then_branch, else_branch);
  } catch (const RanksDiffer&) {
    const bool keeps_then = node.scope().importer().guesses.keeps_then_branch(node.proto());
    b.require_all(keeps_then ? condition : logical_not(b, condition),
                  "this input takes a branch whose result has another rank; compile the model "
                  "for it with --shape");
    const Subgraph& kept = keeps_then ? then_branch : else_branch;
    return kept.import_into(b, {}, kept.captures());
  }
}

/// How many outputs of a body are left after the first `used`.
int stack_count(const Subgraph& body, std::size_t used) {
  const int count = body.output_count() - static_cast<int>(used);
  if (count >= 0) return count;
  throw UserError("its body has {} outputs, but needs {} or more", body.output_count(), used);
}

Values lower_loop(Builder& b, NodeView& node) {
  const Value limit = node.optional_input(0);
  const Value flag = node.optional_input(1);
  if (!limit && !flag) {
    throw UserError("it has neither a trip count nor a condition, so it never ends")
        .with_hint("give it one of the two");
  }
  const Values initial = node.inputs(2);
  const Subgraph body(node, "body");
  const int stacks = stack_count(body, 1 + initial.size());
  const auto step = [&](Builder& inner, Value index, const Values& state, const Values& captures) {
    const Values inputs = joined(Values{index, inner.scalar(DType::boolean, 1)}, state);
    const Values outputs = body.import_into(inner, inputs, captures);
    return Iteration{.more = flag ? outputs[0] : Value{},
                     .state = sublist(outputs, 1, state.size()),
                     .rows = sublist(outputs, 1 + state.size(), stacks)};
  };
  return iterate(b, limit, flag, initial, body.captures(), stacks, step);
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
