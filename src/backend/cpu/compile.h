// The CPU back end: a model in, C and a blob of weights out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cpu/footprint.h"
#include "ir/model.h"
#include "target/target.h"

namespace hardtack::cpu {

/// One launch of a kernel. Its place in the list is hardtack_job.step.
struct StepReport {
  std::string kernel;  ///< The C function. Equal kernels share one.
  std::string kind;    ///< A routine, such as "matmul", or "elementwise", "reduce"...
  Origin origin;
  TensorType result;
  Dim operations;  ///< A multiply-add is two, counted as in the direct method.
  Dim bytes;       ///< Read and written.
};

/// Sizes that depend on symbols are given at the typical sizes, for one thread.
struct Report {
  std::vector<StepReport> steps;
  std::int64_t kernels = 0;  ///< Distinct functions.
  std::int64_t weights_bytes = 0;
  std::int64_t workspace_bytes = 0;  ///< Scratch included.
  std::int64_t scratch_bytes = 0;
  std::int64_t live_bytes = 0;  ///< The largest set of the workspace's tensors alive at once.
  std::vector<TensorType> output_types;
};

/// Called with each stage's name and a way to print it.
using StageObserver =
    std::function<void(std::string_view stage, const std::function<std::string()>& print)>;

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
