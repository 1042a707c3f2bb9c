// Recurrent layers, in one direction at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ops/builder.h"

namespace hardtack {

using Activation = std::function<Value(Builder& b, Value x)>;

enum class Cell : std::uint8_t {
  /// One gate, and one activation.
  plain,
  /// The gates update, reset and candidate; activations for the gates and the candidate.
  gru,
  /// The gates input, output, forget and candidate; activations for the gates, the candidate and
  /// the output.
  lstm,
};

int gate_count(Cell cell);

struct RecurrentLayer {
  Cell cell = Cell::plain;
  std::vector<Activation> activations;
  Value input_weights;   ///< [gates * hidden, features]
  Value hidden_weights;  ///< [gates * hidden, hidden]
  Value input_bias;      ///< [gates * hidden]
  Value hidden_bias;     ///< [gates * hidden]
  Value peepholes;       ///< Of an LSTM: [3 * hidden], or empty.
  /// Of a GRU: whether the reset gate acts on the hidden state's product, not on the state.
  bool resets_after_product = false;
  /// Of an LSTM: whether the forget gate is 1 - the input gate.
  bool couples_gates = false;
  bool runs_backwards = false;
};

/// Runs over x [time, batch, features] from `state`, which is the hidden state and, for an LSTM,
/// the cell state, each [batch, hidden]. Gives the final state, then every step's hidden state.
///
/// With `lengths` [batch], each sequence ends, or starts backwards, at its own length. Its hidden
/// states beyond that are 0.
Values run_recurrent(Builder& b, const RecurrentLayer& layer, Value x, const Values& state,
                     Value lengths);

}  // namespace hardtack
