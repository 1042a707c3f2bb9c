#include "backend/cpu/unfold_convolutions.h"

#include <algorithm>

#include "backend/cpu/routine_calls.h"
#include "passes/rewrite.h"

namespace hardtack::cpu {
namespace {

/// [n, space..., c] becomes the elements of [n, result space..., window..., c].
Value windows_of(Builder& b, Value x, const std::vector<Window>& windows, const Shape& result) {
  const int space = static_cast<int>(windows.size());
  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  for (int axis = 1; axis <= space; ++axis) {
    const Window& window = windows[axis - 1];
    const Dim reach = (result[axis] - 1) * window.stride + (window.size - 1) * window.dilation + 1;
    before[axis] = max(window.padding, 0);
    after[axis] = max(reach - window.padding - x.dim(axis), 0);
  }
  x = b.pad(x, before, after, b.like(x, 0));
  const auto first = [&](int axis) { return before[axis] - windows[axis - 1].padding; };
  if (std::ranges::all_of(windows, [](const Window& window) { return window.size == 1; })) {
    for (int axis = 1; axis <= space; ++axis)
      x = b.slice(x, axis, first(axis), result[axis], windows[axis - 1].stride);
    return x;
  }
  // One gather of whole pixels, in the order that the product reads them, copies vectors.
  Value pixels = b.symbolic(0);
  Dim pixel_count = 1;
  for (int axis = 1; axis <= space; ++axis) {
    const Window& window = windows[axis - 1];
    Shape cells(2 * windows.size(), 1);
    cells[axis - 1] = result[axis];
    cells[space + axis - 1] = window.size;
    const Value starts = b.mul(b.iota(cells, axis - 1), b.symbolic(window.stride));
    const Value offsets = b.mul(b.iota(cells, space + axis - 1), b.symbolic(window.dilation));
    const Value places = b.add(b.add(starts, offsets), b.symbolic(first(axis)));
    pixels = b.add(b.mul(pixels, b.symbolic(x.dim(axis))), places);
    pixel_count *= x.dim(axis);
  }
  return b.gather(b.reshape(x, {x.dim(0), pixel_count, x.dim(-1)}), pixels, 1);
}

Value unfold(Rewriter& rewriter, const Node& node) {
  if (!node.as<op::Conv>()) return {};
  const bool is_constant = rewriter.is_constant(node.operands[1]);
  if (has_conv_routine(node, is_constant) || !has_matmul_routine(node, is_constant)) return {};
  return as_matmul(rewriter, node);
}

}  // namespace

Value as_matmul(Rewriter& rewriter, const Node& node) {
  const auto* conv = node.as<op::Conv>();
  if (conv->groups != 1 || 2 * conv->windows.size() + 2 > max_rank) return {};
  const auto& [dtype, shape] = node.results[0];
  Builder& b = rewriter.builder();
  const Value weights = rewriter[node.operands[1]];
  const Dim rows = element_count(std::span(shape).first(shape.size() - 1));
  const Dim depth = element_count(std::span(weights.shape()).subspan(1));
  const Value windows = windows_of(b, rewriter[node.operands[0]], conv->windows, shape);
  const Value filters =
      b.reshape(b.move_axis(weights, 1, weights.rank() - 1), {shape.back(), depth});
  return b.reshape(b.matmul(b.reshape(windows, {rows, depth}), b.transpose(filters, {1, 0}), dtype),
                   shape);
}

Graph unfold_convolutions(const Graph& graph) { return rewrite_values(graph, unfold); }

}  // namespace hardtack::cpu
