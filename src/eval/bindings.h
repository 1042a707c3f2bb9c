#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace hardtack::eval {

/// The value that each symbol has at this point of a run.
class Bindings {
 public:
  /// Throws UserError if the value is outside the symbol's range. A loop binds a symbol many times.
  void bind(const Dim& symbol, std::int64_t value);
  /// Binds the symbols of a graph's inputs. Throws UserError if the shapes do not fit.
  void bind_inputs(const Graph& graph, std::span<const Extents> shapes);

  bool knows(const Dim& dim) const;
  std::int64_t value_of(const Dim& dim) const;
  std::vector<std::int64_t> values_of(std::span<const Dim> dims) const;

  /// Throws UserError, with the message and the actual sizes, unless the condition holds.
  void require(const op::Condition& condition, const std::string& message) const;

 private:
  std::map<Dim, std::int64_t> values_;
};

}  // namespace hardtack::eval
