#include "backend/cpu/pad_pools.h"

#include <vector>

#include "passes/rewrite.h"

namespace hardtack::cpu {
namespace {

Value pad_pool(Rewriter& rewriter, const Node& node) {
  constexpr std::int64_t shortest_row = 8;
  const auto* pool = node.as<op::WindowReduce>();
  if (pool == nullptr || pool->windows.empty() || node.results[0].dtype != DType::f32) return {};
  const Value operand = node.operands[0];
  const auto* transpose = operand.as<op::Transpose>();
  const int last = operand.rank() - 1;
  // The pool's axis that is last in memory.
  int axis = last;
  while (transpose != nullptr && transpose->permutation[axis] != last) --axis;

  const Shape& shape = node.results[0].shape;
  std::vector<Window> windows = pool->windows;
  Window& window = windows[axis];
  if (window.size == 1 || window.stride != 1 || shape[axis].typical() < shortest_row) return {};
  Shape before(shape.size(), 0);
  Shape after(shape.size(), 0);
  const Dim reach = shape[axis] + (window.size - 1) * window.dilation;
  before.back() = max(window.padding, 0);
  after.back() = max(reach - window.padding - operand.dim(axis), 0);
  if (before.back() == 0 && after.back().typical() == 0) return {};
  window.padding = window.padding - before.back();

  Builder& b = rewriter.builder();
  const Value fill = b.constant(identity_of(pool->combine, DType::f32));
  Value x = b.pad(rewriter[transpose ? operand.operand(0) : operand], before, after, fill);
  if (transpose) x = b.transpose(x, transpose->permutation);
  return b.window_reduce(pool->combine, x, windows, shape);
}

}  // namespace

Graph pad_pools(const Graph& graph) { return rewrite_values(graph, pad_pool); }

}  // namespace hardtack::cpu
