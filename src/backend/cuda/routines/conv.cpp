// A convolution is a product for each group: its rows are output pixels and its columns filters,
// and the depth goes through the cells of the window and, within each, through the channels.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/cuda/routines/product.h"
#include "backend/lowering/pointwise.h"
#include "kernel/c_syntax.h"
#include "ops/shapes.h"

namespace hardtack::cuda {
namespace {

using lowering::Strided;

/// Channels-last images, of which `channels` belong to the group.
struct Images {
  Strided memory;
  Dim count;
  Shape space;
  std::int64_t channels = 0;
  DType dtype = DType::f32;
};

Strided strides_of(Value value, lowering::Launcher& launcher) {
  if (!lowering::find_strides(launcher, value)) launcher.make_dense(value);
  return lowering::find_strides(launcher, value).value();
}

/// Whether an int holds the number of every line, and the coordinates and offset of every cell,
/// those in the padding too.
bool fits_in_int(const Images& images, const std::vector<Window>& windows, const Shape& places) {
  const auto most = [](const Dim& dim) {
    const Interval range = dim.range();
    return std::max(
        {std::abs(static_cast<double>(range.min)), static_cast<double>(range.max), 1.0});
  };
  const Shape& strides = images.memory.strides;
  double lines = most(images.count);
  double offset = lines * most(strides.front()) + most(images.channels) * most(strides.back());
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    const Window& window = windows[axis];
    const double span = most(images.space[axis]) + most(window.padding) +
                        most(places[axis]) * most(window.stride) +
                        most(window.size) * most(window.dilation);
    offset += span * most(strides[axis + 1]);
    lines *= most(places[axis]);
  }
  return std::max(lines, offset) <= std::numeric_limits<std::int32_t>::max();
}

/// A line for each place of the window, of which there are `places` along each axis.
Lines window_lines(const Images& images, const std::vector<Window>& windows, const Shape& places,
                   const plan::Program& program) {
  const Shape& strides = images.memory.strides;
  Shape steps = strides;
  steps.back() = images.channels;
  const bool whole_pieces =
      strides.back() == 1 && is_aligned(images.memory.start, steps, images.dtype, program);
  // With few channels, or planes of them, what is close in memory is the next pixel.
  const bool across =
      !whole_pieces && (strides.back() != 1 || images.channels < piece_length(images.dtype));
  const bool is_small = fits_in_int(images, windows, places);
  Lines lines{.loader = fmt::format("ht_window_lines<{}, {}, {}, {}>", kernel::c_type(images.dtype),
                                    loader_access(whole_pieces, across), windows.size(),
                                    is_small ? "int" : "ht_index"),
              .start = images.memory.start,
              .sizes = {{"channels", images.channels},
                        {"image_stride", strides.front()},
                        {"channel_stride", strides.back()}},
              .has_adjacent_lines = across,
              .needs_few_registers = whole_pieces && is_small};
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    const Window& window = windows[axis];
    const std::pair<const char*, Dim> fields[] = {
        {"extent", images.space[axis]}, {"pitch", strides[axis + 1]}, {"places", places[axis]},
        {"size", window.size},          {"stride", window.stride},    {"dilation", window.dilation},
        {"padding", window.padding}};
    for (const auto& [field, size] : fields)
      lines.sizes.emplace_back(fmt::format("axes[{}].{}", axis, field), size);
  }
  return lines;
}

class ConvPlanner {
 public:
  ConvPlanner(const Node& node, lowering::Launcher& launcher)
      : node_(node),
        conv_(*node.as<op::Conv>()),
        launcher_(launcher),
        x_(node.operands[0]),
        weights_(node.operands[1]),
        channels_(weights_.dim(1).value()),
        filters_(floor_div(weights_.dim(0), conv_.groups)),
        window_(weights_.shape().begin() + 2, weights_.shape().end()),
        group_(conv_.groups == 1 ? Dim(0) : Dim::index("batch", conv_.groups)) {}

  Product plan() {
    return {.kind = "conv",
            .result = result(),
            .dtype = x_.dtype(),
            .depth = channels_ * element_count(window_),
            .a = input_lines(),
            .b = filter_lines()};
  }

 private:
  lowering::Matrices result() const {
    lowering::Matrices result = lowering::as_matrices(node_.results[0].shape, x_.rank() - 1);
    if (conv_.groups == 1) return result;
    result.batches = conv_.groups;
    result.batch = group_;
    result.column = Dim::index("column", filters_);
    result.index.back() = group_ * filters_ + result.column;
    return result;
  }

  Lines input_lines() {
    Strided input = strides_of(x_, launcher_);
    input.start.offset += group_ * channels_ * input.strides.back();
    const std::optional<Strided> pixels = lowering::find_matrix(launcher_, x_, {}, x_.rank() - 1);
    if (lowering::is_pointwise(node_) && pixels) {
      return strided_lines(input.start, pixels->strides[0], pixels->strides[1], channels_,
                           x_.dtype(), launcher_.program());
    }
    return window_lines({input, x_.dim(0), space_of(x_.shape()), channels_, x_.dtype()},
                        conv_.windows, space_of(node_.results[0].shape), launcher_.program());
  }

  Lines filter_lines() {
    if (lowering::packed_weights(node_, launcher_.constants())) {
      const Extents extents = {weights_.dim(0).value(), channels_, element_count(window_).value()};
      return packed_lines(weights_, extents, {0, 2, 1}, group_ * filters_, launcher_);
    }
    // Each filter that comes at run time is an image, which one window just covers.
    Strided filters = strides_of(weights_, launcher_);
    filters.start.offset += group_ * filters_ * filters.strides.front();
    std::rotate(filters.strides.begin() + 1, filters.strides.begin() + 2, filters.strides.end());
    std::vector<Window> windows;
    windows.reserve(window_.size());
    for (const Dim& size : window_) windows.push_back({.size = size.value()});
    return window_lines({filters, filters_, window_, channels_, weights_.dtype()}, windows,
                        Shape(window_.size(), 1), launcher_.program());
  }

  const Node& node_;
  const op::Conv& conv_;
  lowering::Launcher& launcher_;
  const Value x_;
  const Value weights_;
  const std::int64_t channels_;  ///< Of one group, as are the filters.
  const Dim filters_;
  const Shape window_;
  const Dim group_;
};

}  // namespace

std::vector<RoutineCall> plan_conv(const Node& node, const Gpu& gpu, lowering::Launcher& launcher) {
  return plan_product(ConvPlanner(node, launcher).plan(), gpu);
}

}  // namespace hardtack::cuda
