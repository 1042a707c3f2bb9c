// What a back end says of a model that it has planned.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.h"

namespace hardtack {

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
  std::int64_t workspace_bytes = 0;                  ///< Scratch included.
  std::optional<std::int64_t> most_workspace_bytes;  ///< At any size, if there is such a bound.
  std::int64_t most_thread_bytes = 0;                ///< What each further thread adds to that.
  std::int64_t most_heap_bytes = 0;                  ///< The part of it whose size depends on data.
  std::int64_t scratch_bytes = 0;
  std::int64_t live_bytes = 0;  ///< The largest set of the workspace's tensors alive at once.
  std::vector<TensorType> output_types;
};

/// Called with each stage's name and a way to print it.
using StageObserver =
    std::function<void(std::string_view stage, const std::function<std::string()>& print)>;

}  // namespace hardtack
