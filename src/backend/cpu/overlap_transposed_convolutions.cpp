#include "backend/cpu/overlap_transposed_convolutions.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cpu/routines/tiling.h"
#include "ops/composites.h"
#include "ops/shapes.h"
#include "ops/subpixel_conv.h"
#include "passes/rewrite.h"
#include "support/rounding.h"

namespace hardtack::cpu {
namespace {

/// Each is a load in the kernel that adds them.
constexpr std::int64_t most_overlaps = 9;

/// How many windows reach one output along an axis.
std::int64_t overlaps_of(const Window& window) { return divide_up(window.size, window.stride); }

/// By the cycles of one typical core. A target's own rate would not do: the costs of loads are
/// known only beside this one.
bool is_faster_overlapped(const Node& node, const std::vector<Window>& windows) {
  constexpr Rates typical;
  const Value x = node.operands[0];
  const std::int64_t filters = node.result().dim(-1).typical();
  double pixels = 1;
  double blocks = 1;
  std::int64_t cells = 1;
  std::int64_t phases = 1;
  std::int64_t overlaps = 1;
  for (int axis = 0; axis < std::ssize(windows); ++axis) {
    const Window& window = windows[axis];
    if (window.dilation != 1 || x.dim(axis + 1) == 1) return false;
    const Dim reach = mod(window.padding, window.stride) + node.result().dim(axis + 1);
    pixels *= static_cast<double>(x.dim(axis + 1).typical());
    blocks *= static_cast<double>(ceil_div(reach, window.stride).typical());
    cells *= window.size;
    phases *= window.stride;
    overlaps *= overlaps_of(window);
    if (overlaps > most_overlaps) return false;
  }
  const double per_sum = static_cast<double>(x.dim(-1).typical()) / typical.multiplications;
  const double per_load = filters < 4 ? 3 : 0.25;
  const auto whole_panels = [](std::int64_t columns) {
    return static_cast<double>(round_up(columns, panel_width));
  };
  const double convolved =
      blocks * static_cast<double>(overlaps) * whole_panels(phases * filters) * per_sum;
  const double overlapped = pixels * whole_panels(cells * filters) * (per_sum + 0.25) +
                            pixels * static_cast<double>(phases * overlaps * filters) * per_load;
  return overlaps > 1 && overlapped < 0.85 * convolved;
}

/// For each output pixel, a row of the products: if `is_real` is false there, it has no meaning.
struct Source {
  Value row;
  Value is_real;
};

/// The rows that add up to each output pixel, where rows are [input pixel..., cell of window...].
std::vector<Source> find_sources(Builder& b, const Shape& input, const Shape& output,
                                 const std::vector<Window>& windows) {
  Dim cell_stride = 1;
  Dim pixel_stride = 1;
  for (const Window& window : windows) pixel_stride *= window.size;
  std::vector<Source> sources = {{b.symbolic(0), b.scalar(DType::boolean, 1)}};
  for (int axis = static_cast<int>(windows.size()) - 1; axis >= 0; --axis) {
    const Window& window = windows[axis];
    Shape line(output.size(), 1);
    line[axis] = output[axis];
    const Value stride = b.symbolic(window.stride);
    const Value place = b.iota(line, axis);
    const Value padded = b.add(place, b.symbolic(window.padding));
    const Value last_pixel = b.div(padded, stride);
    std::vector<Source> more;
    for (std::int64_t back = 0; back < overlaps_of(window); ++back) {
      const Value pixel = b.sub(last_pixel, b.symbolic(back));
      const Value cell = b.sub(padded, b.mul(pixel, stride));
      Value row = b.mul(pixel, b.symbolic(pixel_stride));
      row = b.add(row, b.mul(cell, b.symbolic(cell_stride)));
      Value is_real = b.scalar(DType::boolean, 1);
      for (const auto& [index, size] : {std::pair(pixel, input[axis]), {cell, window.size}}) {
        is_real = b.apply(ScalarOp::bit_and, {is_real, b.less_equal(b.symbolic(0), index)});
        is_real = b.apply(ScalarOp::bit_and, {is_real, b.less(index, b.symbolic(size))});
      }
      for (const Source& source : sources) {
        more.push_back(
            {b.add(source.row, row), b.apply(ScalarOp::bit_and, {source.is_real, is_real})});
      }
    }
    sources = std::move(more);
    cell_stride *= window.size;
    pixel_stride *= input[axis];
  }
  return sources;
}

Value overlap(Rewriter& rewriter, const Node& node) {
  if (!is_composite(node, composite_name::conv_transpose)) return {};
  if (node.results[0].dtype != DType::f32 || !rewriter.is_constant(node.operands[1])) return {};
  if (attribute_of<std::int64_t>(node, "groups") != 1) return {};
  const std::vector<Window> windows = windows_of_conv_transpose(node);
  if (!is_faster_overlapped(node, windows)) return {};

  Builder& b = rewriter.builder();
  const Value x = rewriter[node.operands[0]];
  const Value weights = rewriter[node.operands[1]];
  const Dim& filters = weights.dim(1);
  const Dim cells = element_count(std::span(weights.shape()).subspan(2));
  const Dim rows = element_count(space_of(x.shape())) * cells;
  const Value matrix =
      b.reshape(b.move_axis(weights, 1, weights.rank() - 1), {weights.dim(0), cells * filters});
  Value products = b.reshape(b.matmul(x, matrix), {x.dim(0), rows, filters});
  // The last row is zeros, and stands for those that do not exist.
  products = b.pad(products, {0, 0, 0}, {0, 1, 0}, b.like(x, 0));

  Value sum;
  for (const Source& source :
       find_sources(b, space_of(x.shape()), space_of(node.results[0].shape), windows)) {
    const Value term =
        b.gather(products, b.select(source.is_real, source.row, b.symbolic(rows)), 1);
    sum = sum ? b.add(sum, term) : term;
  }
  return sum;
}

}  // namespace

Graph overlap_transposed_convolutions(const Graph& graph) { return rewrite_values(graph, overlap); }

}  // namespace hardtack::cpu
