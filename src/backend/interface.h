// The generated C interface, which is the same for every back end: NAME.h and the model's table.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "ir/model.h"

namespace hardtack {

struct Interface {
  const Model& model;
  std::string name;
  std::string cpu;  ///< What it needs, in words.
  std::vector<TensorType> output_types;
  /// For each output, whether its size depends on data.
  std::vector<bool> data_dependent;
  /// Enough for one thread at any allowed size, if there is such a bound.
  std::optional<std::int64_t> workspace_bytes;
  std::int64_t weights_bytes = 0;
  std::int64_t steps = 0;
  /// For the outputs that are state and can grow in place, the axis along which they do.
  std::map<int, int> growing_axes;
  /// Whether it is CUDA C++, which runs through a handle: NAME_create, NAME_destroy, NAME_finish.
  bool on_gpu = false;

  /// Whether it can be one plain call, NAME_run.
  bool is_fixed() const;
  /// Whether, besides, it has state that a structure can hold: NAME_state, NAME_reset, NAME_step.
  bool has_fixed_state() const;
};

std::string print_header(const Interface& interface);

/// Defines ht_model and the functions of the header, on top of runtime/model/entry.h, or for a
/// GPU runtime/cuda/entry.h. `weights` is a C expression.
std::string print_exports(const Interface& interface, const std::string& weights,
                          const std::string& weights_sha256);

}  // namespace hardtack
