#include "ops/recurrent.h"

#include "ops/indexing.h"
#include "ops/loops.h"
#include "ops/matrices.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

/// One time step, inside the loop.
class Step {
 public:
  /// `from_input` is the input's share of every gate, bias included.
  Step(Builder& b, const RecurrentLayer& layer, Value from_input, Value weights, Value bias)
      : b_(b), layer_(layer), from_input_(from_input), weights_(weights), bias_(bias) {}

  Values plain(Value hidden) const {
    return {activate(0, b_.add(from_input_, from_hidden(hidden, 0, 1)))};
  }

  Values gru(Value hidden) const {
    const Value product = from_hidden(hidden, 0, layer_.resets_after_product ? 3 : 2);
    const Value update = activate(0, b_.add(gate(from_input_, 0), gate(product, 0)));
    const Value reset = activate(0, b_.add(gate(from_input_, 1), gate(product, 1)));
    const Value memory = layer_.resets_after_product ? b_.mul(reset, gate(product, 2))
                                                     : from_hidden(b_.mul(reset, hidden), 2, 1);
    const Value candidate = activate(1, b_.add(gate(from_input_, 2), memory));
    return {b_.add(b_.mul(complement(update), candidate), b_.mul(update, hidden))};
  }

  Values lstm(Value hidden, Value cell, Value peepholes) const {
    const Value sums = b_.add(from_input_, from_hidden(hidden, 0, 4));
    const auto peeping_gate = [&](int which, Value seen) {
      const Value sum = gate(sums, which);
      return activate(0, peepholes ? b_.add(sum, b_.mul(gate(peepholes, which), seen)) : sum);
    };
    const Value input = peeping_gate(0, cell);
    const Value forget = layer_.couples_gates ? complement(input) : peeping_gate(2, cell);
    const Value next_cell = b_.add(b_.mul(forget, cell), b_.mul(input, activate(1, gate(sums, 3))));
    return {b_.mul(peeping_gate(1, next_cell), activate(2, next_cell)), next_cell};
  }

 private:
  Value gate(Value all, int first, int count = 1) const {
    const Dim& size = weights_.dim(0);
    return b_.slice(all, all.rank() - 1, first * size, count * size);
  }
  Value from_hidden(Value hidden, int first, int count) const {
    return b_.add(b_.matmul(hidden, gate(weights_, first, count)), gate(bias_, first, count));
  }
  Value activate(int which, Value x) const { return layer_.activations[which](b_, x); }
  Value complement(Value x) const { return b_.sub(b_.like(x, 1), x); }

  Builder& b_;
  const RecurrentLayer& layer_;
  Value from_input_;
  Value weights_;  ///< [hidden, gates * hidden]
  Value bias_;
};

}  // namespace

int gate_count(Cell cell) {
  switch (cell) {
    case Cell::plain: return 1;
    case Cell::gru: return 3;
    case Cell::lstm: return 4;
  }
  HT_UNREACHABLE();
}

Values run_recurrent(Builder& b, const RecurrentLayer& layer, Value x, const Values& state,
                     Value lengths) {
  const Dim& steps = x.dim(0);
  // The input's share does not depend on the state, so it is one product for all steps.
  const Value from_inputs =
      b.add(b.matmul(x, transpose_matrices(b, layer.input_weights)), layer.input_bias);
  Values invariants = {from_inputs, transpose_matrices(b, layer.hidden_weights), layer.hidden_bias};
  if (layer.peepholes) invariants.push_back(layer.peepholes);
  if (lengths) invariants.push_back(b.unsqueeze(checked_lengths(b, x, lengths), {1}));

  const auto body = [&](Builder& inner, Value index, const Values& old, const Values& given) {
    const Value time = layer.runs_backwards ? inner.sub(inner.symbolic(steps - 1), index) : index;
    const Step step(inner, layer, inner.gather(given[0], time, 0), given[1], given[2]);
    Values next;
    switch (layer.cell) {
      case Cell::plain: next = step.plain(old[0]); break;
      case Cell::gru: next = step.gru(old[0]); break;
      case Cell::lstm:
        next = step.lstm(old[0], old[1], layer.peepholes ? given[3] : Value{});
        break;
    }
    Value output = next[0];
    if (lengths) {
      const Value is_running = inner.less(time, given.back());
      output = inner.select(is_running, output, inner.like(output, 0));
      for (std::size_t i = 0; i < next.size(); ++i) {
        next[i] = inner.select(is_running, next[i], old[i]);
      }
    }
    return Iteration{.state = next, .rows = {output}};
  };
  Values results = iterate(b, b.symbolic(steps), {}, state, invariants, 1, body);
  if (layer.runs_backwards) results.back() = reverse(b, results.back(), 0);
  return results;
}

}  // namespace hardtack
