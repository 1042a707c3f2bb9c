#include "backend/solana/stage_reductions.h"

#include "passes/rewrite.h"

namespace hardtack::solana {
namespace {

/// Each term may be an exponential in software floats.
constexpr std::int64_t most_terms = 1024;
constexpr std::int64_t least_terms_of_stage = most_terms / 4;

std::int64_t count_terms(Value x, const Axes& axes) {
  std::int64_t terms = 1;
  for (const int axis : axes) terms *= x.dim(axis).value();
  return terms;
}

/// From half of `longest` up to it, and a divisor of `size` if there is one.
std::int64_t run_length(std::int64_t size, std::int64_t longest) {
  for (std::int64_t length = longest; 2 * length >= longest; --length) {
    if (size % length == 0) return length;
  }
  return longest;
}

Value reduce_in_stages(Builder& b, ScalarOp combine, Value x, const Axes& axes) {
  if (count_terms(x, axes) <= most_terms) return b.reduce(combine, x, axes);

  // The first stage takes the last axes whole, and runs of the one before them.
  Axes whole = axes;
  int axis = 0;
  while (count_terms(x, whole) > most_terms) {
    axis = whole.front();
    whole.erase(whole.begin());
  }
  const std::int64_t size = x.dim(axis).value();
  const std::int64_t length = run_length(size, most_terms / count_terms(x, whole));
  const std::int64_t runs = size / length;

  Shape shape = x.shape();
  shape[axis] = length;
  shape.insert(shape.begin() + axis, runs);
  Axes first = {axis + 1};
  for (const int later : whole) first.push_back(later + 1);
  const Value head = b.reshape(b.slice(x, axis, 0, runs * length), shape);
  const Value partial = b.squeeze(b.reduce(combine, head, first), {axis + 1});
  const Value result = reduce_in_stages(b, combine, partial, axes);
  if (size % length == 0) return result;
  const Value tail = b.slice(x, axis, runs * length, size % length);
  return b.apply(combine, {result, reduce_in_stages(b, combine, tail, axes)});
}

}  // namespace

Graph stage_reductions(const Graph& graph) {
  return rewrite_values(graph, [](Rewriter& r, const Node& node) {
    const auto* reduce = node.as<op::Reduce>();
    if (reduce == nullptr || r.is_constant(node.result())) return Value{};
    return reduce_in_stages(r.builder(), reduce->combine, r[node.operands[0]], reduce->axes);
  });
}

bool is_long_reduction(const Node& node) {
  const auto* reduce = node.as<op::Reduce>();
  return reduce != nullptr && count_terms(node.operands[0], reduce->axes) >= least_terms_of_stage;
}

}  // namespace hardtack::solana
