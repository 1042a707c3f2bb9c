#include "eval/bindings.h"

#include <algorithm>

namespace hardtack::eval {

void Bindings::bind(const Dim& symbol, std::int64_t value) {
  const Interval range = symbol.range();
  if (value < range.min) {
    throw UserError("{} is {}, but must be at least {}", to_string(symbol), value, range.min);
  }
  if (value > range.max) {
    throw UserError("{} is {}, but must be at most {}", to_string(symbol), value, range.max);
  }
  values_[symbol] = value;
}

void Bindings::bind_inputs(const Graph& graph, std::span<const Extents> shapes) {
  const Values& inputs = graph.inputs();
  if (shapes.size() != inputs.size()) {
    throw UserError("the model takes {} inputs, but was given {}", inputs.size(), shapes.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape& declared = inputs[i].shape();
    for (std::size_t axis = 0; axis < std::min(declared.size(), shapes[i].size()); ++axis) {
      const Dim& dim = declared[axis];
      if (dim.is_symbol() && !knows(dim)) bind(dim, shapes[i][axis]);
    }
    if (declared.size() != shapes[i].size() || values_of(declared) != shapes[i]) {
      throw UserError("input {} has shape {}, but the model takes {}", i, to_string(shapes[i]),
                      to_string(declared));
    }
  }
}

bool Bindings::knows(const Dim& dim) const {
  return std::ranges::all_of(dim.symbols(),
                             [&](const Dim& symbol) { return values_.contains(symbol); });
}

std::int64_t Bindings::value_of(const Dim& dim) const {
  if (dim.is_constant()) return dim.value();
  return dim.evaluate([&](const Dim& symbol) {
    const auto found = values_.find(symbol);
    if (found == values_.end())
      throw InternalError("nothing has bound the symbol {}", to_string(symbol));
    return found->second;
  });
}

std::vector<std::int64_t> Bindings::values_of(std::span<const Dim> dims) const {
  std::vector<std::int64_t> values;
  values.reserve(dims.size());
  for (const Dim& dim : dims) values.push_back(value_of(dim));
  return values;
}

void Bindings::require(const op::Condition& condition, const std::string& message) const {
  const std::int64_t left = value_of(condition.left);
  const std::int64_t right = value_of(condition.right);
  switch (condition.kind) {
    case op::Condition::Kind::equal:
      if (left == right) return;
      throw UserError("{} ({} is not {})", message, left, right);
    case op::Condition::Kind::at_most:
      if (left <= right) return;
      throw UserError("{} ({} is more than {})", message, left, right);
    case op::Condition::Kind::broadcasts_to:
      if (left == right || left == 1) return;
      throw UserError("{} ({} does not broadcast to {})", message, left, right);
  }
}

}  // namespace hardtack::eval
