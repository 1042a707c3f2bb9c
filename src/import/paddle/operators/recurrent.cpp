#include "ops/recurrent.h"

#include "import/paddle/operators.h"
#include "ops/activations.h"
#include "ops/arithmetic.h"
#include "ops/lists.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::paddle {
namespace {

template <ScalarOp function>
Value primitive(Builder& b, Value x) {
  return b.apply(function, {x});
}

struct Mode {
  Cell cell;
  std::vector<Activation> activations;
  Axes gates;  ///< Where Paddle keeps each of the gates that Cell lists.
};

Mode mode_of(NodeView& node) {
  const Activation sigmoid = primitive<ScalarOp::sigmoid>;
  const Activation tanh = primitive<ScalarOp::tanh>;
  return node.choice<Mode>("mode", {{"LSTM", {Cell::lstm, {sigmoid, tanh, tanh}, {0, 3, 1, 2}}},
                                    {"GRU", {Cell::gru, {sigmoid, tanh}, {1, 0, 2}}},
                                    {"RNN_TANH", {Cell::plain, {tanh}, {0}}},
                                    {"RNN_RELU", {Cell::plain, {relu}, {0}}}});
}

/// `parameters` has two matrices for each direction of each layer, and then two biases for each.
RecurrentLayer layer_at(Builder& b, const Mode& mode, const Values& parameters, std::size_t index,
                        const Dim& features, const Dim& hidden) {
  const auto parameter = [&](std::size_t position, const Shape& row) {
    const Shape shape = joined({hidden * std::ssize(mode.gates)}, row);
    const Value given = b.expect_shape(
        expect_rank(parameters[position], static_cast<int>(shape.size()), "a weight"), shape,
        "the weights do not fit the input and the state");
    Values gates;
    for (const int gate : mode.gates) gates.push_back(b.slice(given, 0, hidden * gate, hidden));
    return b.concat(gates, 0);
  };
  const std::size_t biases = parameters.size() / 2;
  return {.cell = mode.cell,
          .activations = mode.activations,
          .input_weights = parameter(2 * index, {features}),
          .hidden_weights = parameter(2 * index + 1, {hidden}),
          .input_bias = parameter(biases + 2 * index, {}),
          .hidden_bias = parameter(biases + 2 * index + 1, {}),
          .resets_after_product = mode.cell == Cell::gru};
}

/// The input is [time, batch, features], and each state [layers * directions, batch, hidden].
Values lower_rnn(Builder& b, NodeView& node) {
  node.ignore({"DropoutState", "seed", "input_size", "hidden_size"});
  if (node.real("dropout_prob", 0) != 0 && !node.flag("is_test")) {
    throw UserError("it drops elements at random, as in training")
        .with_hint("call eval() on the model before it is saved");
  }
  const Mode mode = mode_of(node);
  const int directions = node.flag("is_bidirec") ? 2 : 1;
  const std::int64_t layers = node.integer("num_layers", 1);
  const Values parameters = node.inputs("WeightList");
  if (layers != std::ssize(parameters) / 4 / directions ||
      std::ssize(parameters) != layers * directions * 4) {
    throw UserError("there are {} weights for {} layers", parameters.size(), layers);
  }
  Value x = expect_rank(expect_float(node.input("Input")), 3, "the input");
  Values initial = node.inputs("PreState");
  if (initial.size() != (mode.cell == Cell::lstm ? 2U : 1U)) {
    throw UserError("it has {} initial states", initial.size());
  }
  const Dim hidden = expect_rank(initial[0], 3, "a state").dim(2);
  for (Value& state : initial) {
    state =
        b.expect_shape(expect_rank(state, 3, "a state"), {layers * directions, x.dim(1), hidden},
                       "a state does not fit the input");
  }
  const Value lengths = node.optional_input("SequenceLength");

  std::vector<Values> finals(initial.size());
  for (std::int64_t depth = 0; depth < layers; ++depth) {
    Values outputs;
    for (int direction = 0; direction < directions; ++direction) {
      const std::int64_t index = depth * directions + direction;
      RecurrentLayer layer = layer_at(b, mode, parameters, index, x.dim(2), hidden);
      layer.runs_backwards = direction == 1;
      Values state;
      for (const Value all : initial) state.push_back(take(b, all, 0, index));
      const Values results = run_recurrent(b, layer, x, state, lengths);
      for (std::size_t i = 0; i < finals.size(); ++i)
        finals[i].push_back(b.unsqueeze(results[i], {0}));
      outputs.push_back(results.back());
    }
    x = b.concat(outputs, 2);
  }
  Values results = {x, Value{}};
  for (const Values& states : finals) results.push_back(b.concat(states, 0));
  return results;
}

}  // namespace

OperatorTable recurrent_operators() {
  return {
      {"rnn", "rnn rnn_", lower_rnn, "Input PreState WeightList SequenceLength DropoutState",
       "Out DropoutState State"},
  };
}

}  // namespace hardtack::paddle
