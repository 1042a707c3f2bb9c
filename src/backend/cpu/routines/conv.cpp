#include <algorithm>
#include <numeric>

#include "backend/cpu/routines/choices.h"
#include "backend/cpu/routines/compact.h"
#include "backend/cpu/routines/conv_lines.h"
#include "backend/cpu/routines/packing.h"
#include "backend/cpu/routines/routine.h"
#include "backend/cpu/routines/tiling.h"
#include "backend/cpu/routines/winograd.h"

namespace hardtack::cpu {
namespace {

enum InputAxis : std::uint8_t { image_axis, row_axis, pixel_axis, channel_axis };

Dim output_pixels(const ConvProblem& conv) { return conv.batch * conv.out_height * conv.out_width; }

/// What the routines of runtime/kernels/conv_*.h have in common, and then `sizes`.
Routine conv_routine(const std::string& name, const ConvProblem& conv,
                     const std::vector<std::pair<std::string, Dim>>& sizes) {
  Routine routine;
  routine.function = "ht_" + name;
  routine.header = "kernels/" + name + ".h";
  routine.operands = {"input", "weights"};
  routine.sizes = {
      {"height", conv.height},
      {"width", conv.width},
      {"out_height", conv.out_height},
      {"out_width", conv.out_width},
      {"image_stride", conv.input_strides[image_axis]},
      {"row_stride", conv.input_strides[row_axis]},
      {"pixel_stride", conv.input_strides[pixel_axis]},
      {"padding_y", conv.vertical.padding},
      {"padding_x", conv.horizontal.padding},
  };
  routine.sizes.insert(routine.sizes.end(), sizes.begin(), sizes.end());
  return routine;
}

void add_window(Routine& routine, const std::string& axis, const Window& window) {
  routine.sizes.emplace_back("size_" + axis, window.size);
  routine.sizes.emplace_back("stride_" + axis, window.stride);
  routine.sizes.emplace_back("dilation_" + axis, window.dilation);
}

/// The stride from pixel to pixel, if the convolution is a plain matrix product over them.
std::optional<Dim> pointwise_stride(const ConvProblem& conv) {
  const auto is_point = [](const Window& window) {
    return window.size == 1 && window.stride == 1 && window.padding == 0;
  };
  if (conv.groups != 1 || !is_point(conv.vertical) || !is_point(conv.horizontal) ||
      conv.out_height != conv.height || conv.out_width != conv.width) {
    return std::nullopt;
  }
  const Shape extents = {conv.batch, conv.height, conv.width};
  std::optional<Dim> stride;
  Dim pixels = 1;
  for (const InputAxis axis : {pixel_axis, row_axis, image_axis}) {
    if (extents[axis] == 1) continue;
    if (!stride) stride = conv.input_strides[axis];
    if (conv.input_strides[axis] != *stride * pixels) return std::nullopt;
    pixels *= extents[axis];
  }
  return stride.value_or(0);
}

Routine pointwise(const ConvProblem& conv, const Dim& pixel_stride, const Target& target) {
  const MatrixStrides input = {pixel_stride, conv.input_strides[channel_axis]};
  Routine routine =
      choose_matmul({output_pixels(conv), conv.filters, conv.channels, input, {}}, target);
  routine.packing = filter_panels(conv);
  return routine;
}

/// The run that wastes least of an output row. Each run also loads the weights, and some inputs
/// that its neighbours load too.
std::int64_t choose_run(std::int64_t out_width) {
  constexpr std::int64_t max_run = 8;  // HT_MAX_RUN
  const auto cost = [&](std::int64_t run) { return divide_up(out_width, run) * (run + 1); };
  std::int64_t best = max_run;
  for (std::int64_t run = max_run - 1; run > 0; --run) {
    if (cost(run) < cost(best)) best = run;
  }
  return best;
}

/// Whether the groups suit the depthwise routine, with vectors of any width. Groups as wide as a
/// panel also suit the direct one, which wins unless windows share most of their inputs.
bool has_narrow_groups(const ConvProblem& conv) {
  const std::int64_t filters = conv.filters / conv.groups;
  return conv.groups > 1 && conv.channels > 0 && conv.channels <= conv.filters &&
         panel_width % filters == 0 &&
         (filters < panel_width || conv.horizontal.size > 2 * conv.horizontal.stride);
}

/// How many columns of the window to hold in registers, if windows overlap.
std::int64_t choose_taps(const Window& window) {
  constexpr std::int64_t max_taps = 7;  // HT_MAX_TAPS
  constexpr std::int64_t taps_of_a_piece = 4;
  if (window.dilation != 1 || window.stride > 2) return 0;
  return window.size <= max_taps ? window.size : taps_of_a_piece;
}

Routine depthwise(const ConvProblem& conv, const Target& target) {
  const std::int64_t channels = conv.channels / conv.groups;
  const std::int64_t taps = choose_taps(conv.horizontal);
  const std::int64_t run = choose_run(conv.out_width.typical());
  const Dim input_bytes = conv.batch * conv.height * conv.width * conv.channels * float_bytes;
  const bool prefetch = taps == conv.horizontal.size && conv.vertical.stride <= 2 &&
                        conv.channels == conv.filters &&
                        input_bytes.typical() > 2 * target.l2_bytes;
  Routine routine = conv_routine("conv_depthwise", conv,
                                 {{"groups", conv.groups},
                                  {"channels", channels},
                                  {"filters", conv.filters / conv.groups},
                                  {"run", run},
                                  {"taps", taps},
                                  {"prefetch", prefetch ? 1 : 0}});
  add_window(routine, "y", conv.vertical);
  add_window(routine, "x", conv.horizontal);
  routine.tiles = conv.batch * conv.out_height * ceil_div(conv.out_width, run);
  routine.row_blocks = {conv.out_width, ceil_div(conv.out_width, run), true};
  ConvProblem as_one_group = conv;
  as_one_group.groups = 1;
  as_one_group.channels = channels;
  routine.packing = filter_panels(as_one_group);
  return routine;
}

Routine direct(const ConvProblem& conv, const Target& target) {
  // Each row of a tile has its own pointer, and they must fit the integer registers.
  constexpr std::int64_t max_tile_rows = 8;
  const std::int64_t channels = conv.channels / conv.groups;
  const std::int64_t filters = conv.filters / conv.groups;
  const std::int64_t depth = conv.vertical.size * conv.horizontal.size * channels;
  const Dim pixels = output_pixels(conv);
  const Choices choices(target, conv);
  const RegisterTile tile = choices.tile(pixels, filters, max_tile_rows);
  Blocking blocking = choices.blocking(pixels, filters, depth, tile);
  std::int64_t staged_floats = 0;
  if (conv.groups > 1) {
    blocking.columns = std::lcm(filters, panel_width);
    staged_floats = blocking.rows * (blocking.columns + panel_width);
  }

  Routine routine = conv_routine("conv_direct", conv,
                                 {{"batch", conv.batch},
                                  {"channel_stride", conv.input_strides[channel_axis]},
                                  {"groups", conv.groups},
                                  {"channels", channels},
                                  {"filters", filters},
                                  {"pixel_block", blocking.rows},
                                  {"filter_block", blocking.columns},
                                  {"tile_rows", tile.rows},
                                  {"tile_vectors", tile.vectors},
                                  {"prefetch", blocking.prefetch ? 1 : 0},
                                  {"unroll_epilogue", blocking.unroll_epilogue ? 1 : 0}});
  add_window(routine, "y", conv.vertical);
  add_window(routine, "x", conv.horizontal);
  routine.tiles = ceil_div(pixels, blocking.rows) * divide_up(conv.filters, blocking.columns);
  routine.row_blocks = {blocking.rows, divide_up(conv.filters, blocking.columns)};
  const std::int64_t start_bytes = round_up(blocking.rows, 8) * 8;
  routine.scratch_bytes =
      start_bytes + (blocking.rows * depth + panel_width + staged_floats) * float_bytes;
  routine.packing = filter_panels(conv);
  return routine;
}

bool is_depthwise(const ConvProblem& conv) {
  return conv.groups == conv.channels && conv.groups == conv.filters;
}

Routine compact_windows(const ConvProblem& conv) {
  const std::int64_t channels = conv.channels / conv.groups;
  Routine routine =
      conv_routine(is_depthwise(conv) ? "conv_depthwise_compact" : "conv_compact", conv,
                   {{"channel_stride", conv.input_strides[channel_axis]},
                    {"pixels", output_pixels(conv)},
                    {"groups", conv.groups},
                    {"channels", channels},
                    {"filters", conv.filters / conv.groups}});
  routine.header = "kernels/conv_compact.h";
  add_window(routine, "y", conv.vertical);
  add_window(routine, "x", conv.horizontal);
  routine.tiles = output_pixels(conv);
  if (is_depthwise(conv)) return routine;
  routine.tiles = ceil_div(routine.tiles, compact_tile);
  routine.scratch_bytes =
      compact_tile * conv.vertical.size * conv.horizontal.size * channels * float_bytes;
  return routine;
}

Routine compact(const ConvProblem& conv) {
  const std::optional<Dim> stride = pointwise_stride(conv);
  Routine routine = stride ? compact_matmul({.rows = output_pixels(conv),
                                             .columns = conv.filters,
                                             .depth = conv.channels,
                                             .a = {*stride, conv.input_strides[channel_axis]}})
                           : compact_windows(conv);
  routine.packing =
      compact_filters(is_depthwise(conv) ? 1 : conv.groups, conv.filters,
                      conv.channels / conv.groups, conv.vertical.size * conv.horizontal.size);
  return routine;
}

}  // namespace

std::optional<Routine> choose_conv(const ConvProblem& problem, const Target& target) {
  const bool channels_adjacent = problem.channels <= 1 || problem.input_strides[channel_axis] == 1;
  if (is_depthwise(problem) && !channels_adjacent) return std::nullopt;
  if (wants_compact_routines(target)) return compact(problem);
  if (is_depthwise(problem) || (has_narrow_groups(problem) && channels_adjacent))
    return depthwise(problem, target);
  if (const auto patch = choose_winograd_patch(problem, target)) {
    return plan_winograd(conv_routine("conv_winograd", problem, {}), problem, *patch, target);
  }
  if (const auto stride = pointwise_stride(problem)) return pointwise(problem, *stride, target);
  if (std::optional<Routine> lines = choose_conv_lines(problem, target)) return lines;
  return direct(problem, target);
}

}  // namespace hardtack::cpu
