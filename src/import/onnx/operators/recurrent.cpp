#include "ops/recurrent.h"

#include <cctype>
#include <string>

#include "import/onnx/operators.h"
#include "ops/activations.h"
#include "ops/arithmetic.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::onnx {
namespace {

using Names = std::vector<std::string_view>;

/// Hands out activation_alpha or activation_beta, in order, to the activations that take one.
class Parameters {
 public:
  explicit Parameters(std::vector<double> values) : values_(std::move(values)) {}
  double next(float fallback) { return used_ < values_.size() ? values_[used_++] : fallback; }

 private:
  std::vector<double> values_;
  std::size_t used_ = 0;
};

Activation primitive(ScalarOp function) {
  return [function](Builder& b, Value x) { return b.apply(function, {x}); };
}

Activation with_alpha(Value (*function)(Builder&, Value, double), double alpha) {
  return [=](Builder& b, Value x) { return function(b, x, alpha); };
}

Activation activation_named(std::string_view listed, Parameters& alphas, Parameters& betas) {
  std::string name(listed);
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter & 0xff));
  if (name == "sigmoid") return primitive(ScalarOp::sigmoid);
  if (name == "tanh") return primitive(ScalarOp::tanh);
  if (name == "relu") return relu;
  if (name == "softsign") return softsign;
  if (name == "softplus") return softplus;
  if (name == "elu") return with_alpha(elu, alphas.next(1));
  if (name == "thresholdedrelu") return with_alpha(thresholded_relu, alphas.next(1));
  if (name == "leakyrelu") {
    return [alpha = alphas.next(0.01F)](Builder& b, Value x) {
      return leaky_relu(b, x, b.like(x, alpha));
    };
  }
  if (name == "hardsigmoid") {
    return [alpha = alphas.next(0.2F), beta = betas.next(0.5F)](Builder& b, Value x) {
      return hard_sigmoid(b, x, alpha, beta);
    };
  }
  if (name == "affine") {
    return [alpha = alphas.next(1), beta = betas.next(0)](Builder& b, Value x) {
      return b.add(scale(b, x, alpha), b.like(x, beta));
    };
  }
  if (name == "scaledtanh") {
    return [alpha = alphas.next(1), beta = betas.next(1)](Builder& b, Value x) {
      return scale(b, b.apply(ScalarOp::tanh, {scale(b, x, beta)}), alpha);
    };
  }
  throw UserError("the activation '{}' is unknown", listed)
      .with_hint("use one that the ONNX specification lists, such as Sigmoid, Tanh or Relu");
}

/// For each direction.
std::vector<std::vector<Activation>> read_activations(NodeView& node, const Names& defaults,
                                                      std::size_t directions) {
  const Names names = node.texts("activations");
  if (!names.empty() && names.size() < directions * defaults.size()) {
    throw UserError("there are {} activations, but it needs {}", names.size(),
                    directions * defaults.size());
  }
  Parameters alphas(node.reals("activation_alpha"));
  Parameters betas(node.reals("activation_beta"));
  std::vector<std::vector<Activation>> all(directions);
  for (std::size_t i = 0; i < directions * defaults.size(); ++i) {
    const std::size_t role = i % defaults.size();
    Activation activation =
        activation_named(names.empty() ? defaults[role] : names[i], alphas, betas);
    // It is the sums at the gates that are clipped, not an LSTM's cell state.
    if (node.has("clip") && role < 2) {
      activation = [activation, limit = node.real("clip")](Builder& b, Value x) {
        return activation(b, clip(b, x, b.like(x, -limit), b.like(x, limit)));
      };
    }
    all[i / defaults.size()].push_back(std::move(activation));
  }
  return all;
}

Values lower_recurrent(Builder& b, NodeView& node, RecurrentLayer layer, const Names& activations) {
  // For each direction, whether it runs backwards.
  const auto backwards = node.choice<std::vector<bool>>(
      "direction", {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
  const bool is_batch_first = node.flag("layout");
  const auto swap_layout = [&](Value x) { return is_batch_first ? b.move_axis(x, 0, 1) : x; };
  const Value x = swap_layout(expect_rank(expect_float(node.input(0)), 3, "X"));
  const Dim hidden = node.has("hidden_size") ? Dim(node.integer("hidden_size"))
                                             : expect_rank(node.input(2), 3, "R").dim(2);
  const Dim directions = std::ssize(backwards);
  const Dim gates = gate_count(layer.cell) * hidden;

  // An input that is left out is all zeros.
  const auto checked = [&](Value given, std::string_view name, const Shape& shape) {
    if (!given) return b.full(x.dtype(), shape, 0);
    return b.expect_shape(given, shape, fmt::format("{} has the wrong shape", name));
  };
  const Value input_weights = checked(node.input(1), "W", {directions, gates, x.dim(2)});
  const Value hidden_weights = checked(node.input(2), "R", {directions, gates, hidden});
  const Value biases = checked(node.optional_input(3), "B", {directions, 2 * gates});
  const bool is_lstm = layer.cell == Cell::lstm;
  Values initial;
  for (int position = 5; position <= (is_lstm ? 6 : 5); ++position) {
    const Value given = node.optional_input(position);
    initial.push_back(checked(given ? swap_layout(given) : given, "an initial state",
                              {directions, x.dim(1), hidden}));
  }

  const auto all_activations = read_activations(node, activations, backwards.size());
  Values every_step;
  std::vector<Values> final_states(initial.size());
  for (int direction = 0; direction < std::ssize(backwards); ++direction) {
    const auto own = [&](Value all) { return take(b, all, 0, direction); };
    layer.activations = all_activations[direction];
    layer.runs_backwards = backwards[direction];
    layer.input_weights = own(input_weights);
    layer.hidden_weights = own(hidden_weights);
    layer.input_bias = b.slice(own(biases), 0, 0, gates);
    layer.hidden_bias = b.slice(own(biases), 0, gates, gates);
    if (is_lstm && node.optional_input(7)) {
      layer.peepholes = own(checked(node.input(7), "P", {directions, 3 * hidden}));
    }
    Values state;
    for (const Value all : initial) state.push_back(own(all));
    const Values results = run_recurrent(b, layer, x, state, node.optional_input(4));
    every_step.push_back(b.unsqueeze(results.back(), {1}));
    for (std::size_t i = 0; i < state.size(); ++i) {
      final_states[i].push_back(b.unsqueeze(results[i], {0}));
    }
  }

  const Value y = b.concat(every_step, 1);
  Values outputs = {is_batch_first ? b.move_axis(y, 2, 0) : y};
  for (const Values& parts : final_states) outputs.push_back(swap_layout(b.concat(parts, 0)));
  return outputs;
}

Values lower_rnn(Builder& b, NodeView& node) {
  return lower_recurrent(b, node, {.cell = Cell::plain}, {"Tanh"});
}

Values lower_gru(Builder& b, NodeView& node) {
  const bool resets_after = node.integer("linear_before_reset", 0) != 0;
  return lower_recurrent(b, node, {.cell = Cell::gru, .resets_after_product = resets_after},
                         {"Sigmoid", "Tanh"});
}

Values lower_lstm(Builder& b, NodeView& node) {
  return lower_recurrent(b, node, {.cell = Cell::lstm, .couples_gates = node.flag("input_forget")},
                         {"Sigmoid", "Tanh", "Tanh"});
}

}  // namespace

OperatorTable recurrent_operators() {
  return {
      {"GRU", lower_gru},
      {"LSTM", lower_lstm},
      {"RNN", lower_rnn},
  };
}

}  // namespace hardtack::onnx
