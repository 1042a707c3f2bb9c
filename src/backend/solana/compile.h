// The Solana back end: a model in; C that uses only integers, and its weights, out. The same C runs
// on chain and natively. runtime/solana/model.h says what it defines.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/dataflow.h"
#include "backend/report.h"
#include "backend/solana/products.h"
#include "ir/model.h"
#include "passes/precision.h"

namespace hardtack::solana {

struct Options {
  Precision precision = Precision::int12;
  Economy economy = Economy::smallest;
  /// Of each input and output within its area.
  std::int64_t port_alignment = 8;
  /// Weights are divided into parts of at most this size, so that each fits an account.
  std::int64_t largest_weights_part = 10'000'000;
};

/// A row of the generated table of steps.
struct Step {
  enum class Kind : std::uint8_t { launch, check, jump_unless, jump };

  Kind kind = Kind::launch;
  std::int64_t tiles = 0;  ///< Of a launch.
  int target = 0;          ///< Of a jump.
  std::string message;     ///< Of a check.
  Origin origin;
};

/// Where the inputs, or the outputs, lie in their area. They are dense and in the model's order.
struct PortArea {
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

struct Layout {
  PortArea inputs;
  PortArea outputs;
  std::int64_t workspace_bytes = 0;
  std::vector<std::int64_t> weights_parts;  ///< The size of each, a multiple of 8.
};

/// The graph that a model's program computes, on which the evaluator gives the same integers.
/// Throws UserError for what cannot run on chain, such as a size that is not fixed.
[[nodiscard]] Graph graph_on_chain(const Model& model, Precision precision,
                                   const StageObserver& observe = {});

/// A model that is optimised, fused and planned. The model must outlive it.
class Compilation {
 public:
  Compilation(const Model& model, const Options& options, const StageObserver& observe = {});
  ~Compilation();

  /// Its steps are the launches among steps().
  Report report() const;
  Dataflow dataflow() const;
  const Layout& layout() const;
  const std::vector<Step>& steps() const;

  /// Gives the parts one after the other, piece by piece.
  void write_weights(const std::function<void(std::span<const std::byte>)>& write) const;

  /// C that includes only <stdint.h> and <stddef.h>, and in which everything is static.
  std::string source(const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hardtack::solana
