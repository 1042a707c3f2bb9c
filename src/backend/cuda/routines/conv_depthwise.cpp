#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backend/cuda/routines/routine.h"
#include "kernel/c_syntax.h"

namespace hardtack::cuda {
namespace {

constexpr int block_threads = 128;
/// The kernel unrolls a window, and holds the cells of a row in registers.
constexpr std::int64_t most_cells = 128;
constexpr std::int64_t longest_span = 64;

std::int64_t span_of(const Window& window, std::int64_t pixels) {
  return (pixels - 1) * window.stride + (window.size - 1) * window.dilation + 1;
}

/// A thread that takes more pixels loads less for each, but there must be threads enough.
int choose_pixels(const Window& horizontal, const Shape& result, const Gpu& gpu) {
  const std::int64_t busy_threads = std::int64_t{512} * gpu.multiprocessors;
  for (const int pixels : {4, 2}) {
    if (span_of(horizontal, pixels) <= longest_span && result[2].typical() >= 2 * pixels &&
        element_count(result).typical() >= pixels * busy_threads) {
      return pixels;
    }
  }
  return 1;
}

Packing filters_last(Value weights) {
  const auto pack = [](const Tensor& filters) {
    const std::int64_t count = filters.extents()[0];
    const std::int64_t cells = filters.size() / count;
    const std::int64_t bytes = size_of(filters.dtype());
    Tensor packed(filters.dtype(), {cells, count});
    for (std::int64_t i = 0; i < filters.size(); ++i) {
      std::memcpy(&packed.mutable_bytes()[(i % cells * count + i / cells) * bytes],
                  &filters.bytes()[i * bytes], bytes);
    }
    return packed;
  };
  return {"depthwise", weights.type().bytes().value(), pack};
}

}  // namespace

bool is_depthwise_conv(const Node& node, const lowering::Constants& constants) {
  const auto& conv = *node.as<op::Conv>();
  const Value weights = node.operands[1];
  const auto is_short = [](const Window& window) {
    return window.stride <= longest_span && span_of(window, 1) <= longest_span;
  };
  return conv.groups > 1 && weights.dim(1) == 1 && conv.windows.size() <= 2 &&
         constants.is_packable(weights) && std::ranges::all_of(conv.windows, is_short) &&
         element_count(weights.shape()).value() <= most_cells * weights.dim(0).value();
}

RoutineCall plan_depthwise_conv(const Node& node, const Gpu& gpu, lowering::Launcher& launcher) {
  const Value x = node.operands[0];
  const Value weights = node.operands[1];
  if (!lowering::find_strides(launcher, x)) launcher.make_dense(x);
  lowering::Strided input = lowering::find_strides(launcher, x).value();

  // One axis of space is a height of 1.
  Shape from = x.shape();
  Shape to = node.results[0].shape;
  std::vector<Window> windows = node.as<op::Conv>()->windows;
  if (windows.size() == 1) {
    for (Shape* shape : {&from, &to, &input.strides}) shape->insert(shape->begin() + 1, 1);
    windows.insert(windows.begin(), Window{});
  }

  RoutineCall call{lowering::as_matrices(node.results[0].shape, x.rank() - 1)};
  call.function = "ht_conv_depthwise";
  call.header = "cuda/kernels/conv_depthwise.h";
  call.types = {std::string(kernel::c_type(x.dtype()))};
  call.operands = {{"input", x.dtype(), input.start},
                   {"weights", x.dtype(), {launcher.pack(weights, filters_last(weights)), 0}}};
  call.sizes = {{"images", from[0]},
                {"image_stride", input.strides[0]},
                {"channel_stride", input.strides[3]},
                {"filters", to[3]},
                {"filters_per_channel", floor_div(to[3], node.as<op::Conv>()->groups)}};
  for (const int axis : {1, 2}) {
    const Window& window = windows[axis - 1];
    const std::string name = axis == 1 ? "vertical" : "horizontal";
    call.template_arguments.push_back(fmt::format("ht_depthwise_window<{}, {}, {}>", window.size,
                                                  window.stride, window.dilation));
    call.sizes.insert(call.sizes.end(), {{name + ".extent", from[axis]},
                                         {name + ".pitch", input.strides[axis]},
                                         {name + ".places", to[axis]},
                                         {name + ".padding", window.padding}});
  }
  const int pixels = choose_pixels(windows[1], to, gpu);
  call.template_arguments.push_back(std::to_string(pixels));
  call.threads = block_threads;
  call.blocks = ceil_div(to[0] * to[1] * ceil_div(to[2], pixels) * to[3], block_threads);
  call.operations = 2 * element_count(to) * windows[0].size * windows[1].size;
  return call;
}

}  // namespace hardtack::cuda
