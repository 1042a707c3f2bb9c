#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "backend/footprint.h"
#include "backend/report.h"

namespace hardtack {

struct Dataflow;

/// What every back end makes of a model: it is optimised, fused and planned, and can be written as
/// C with the usual interface.
class PlannedModel {
 public:
  virtual ~PlannedModel() = default;

  virtual Report report() const = 0;
  virtual Footprint footprint() const = 0;
  virtual Dataflow dataflow() const = 0;

  /// Gives the blob piece by piece.
  virtual void write_weights(
      const std::function<void(std::span<const std::byte>)>& write) const = 0;

  /// NAME.h, which stands alone. `name` is a C identifier.
  virtual std::string header(const std::string& name) const = 0;

  /// NAME.c, which needs NAME.h and the blob, as NAME.c.weights, beside it and nothing else. It
  /// exports NAME_invoke, NAME_output_shapes, NAME_workspace_bytes, NAME_describe (which gives the
  /// hardtack_model) and, at fixed shapes, NAME_run.
  virtual std::string source(const std::string& name, const std::string& weights_sha256) const = 0;
};

}  // namespace hardtack
