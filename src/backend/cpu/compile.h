// The CPU back end: a model in, C and a blob of weights out.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "backend/cpu/footprint.h"
#include "backend/report.h"
#include "ir/model.h"
#include "target/target.h"

namespace hardtack::cpu {

/// A model that is optimised, fused and planned. Making one is quick: weights are computed and
/// packed only when they are written. The model must outlive it.
class Compilation {
 public:
  Compilation(const Model& model, const Target& target, const StageObserver& observe = {});
  ~Compilation();

  Report report() const;
  Footprint footprint() const;

  /// Gives the blob piece by piece.
  void write_weights(const std::function<void(std::span<const std::byte>)>& write) const;

  /// NAME.h, which stands alone. `name` is a C identifier.
  std::string header(const std::string& name) const;

  /// NAME.c, which needs NAME.h and the blob, as NAME.c.weights, beside it and nothing else. It
  /// exports NAME_invoke, NAME_output_shapes, NAME_workspace_bytes, NAME_describe (which gives the
  /// hardtack_model) and, at fixed shapes, NAME_run.
  std::string source(const std::string& name, const std::string& weights_sha256) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hardtack::cpu
