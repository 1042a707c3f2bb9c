#include "backend/cpu/routines/conv_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

constexpr std::int64_t run = 4;  // HT_LINE_RUN
constexpr std::int64_t most_taps = 5;
/// A block of runs has this depth at each point, and should stay in the cache.
constexpr std::int64_t most_depth = 4096;

/// A convolution whose horizontal axis is the one to transform, with its window cut into pieces.
struct Plan {
  ConvProblem conv;
  bool is_turned = false;  ///< Whether the axes were exchanged to make it so.
  std::int64_t taps = 0;

  std::int64_t points() const { return taps + run - 1; }
  std::int64_t row_pieces() const {
    const Window& along = conv.horizontal;
    return divide_up(along.size, along.stride * taps) * along.stride;
  }
  std::int64_t depth() const { return conv.vertical.size * row_pieces() * conv.channels; }
  Dim runs() const {
    const std::int64_t dilation = conv.horizontal.dilation;
    return conv.batch * conv.out_height * ceil_div(conv.out_width, run * dilation) * dilation;
  }
};

ConvProblem turned(ConvProblem conv) {
  std::swap(conv.height, conv.width);
  std::swap(conv.out_height, conv.out_width);
  std::swap(conv.vertical, conv.horizontal);
  std::swap(conv.input_strides[1], conv.input_strides[2]);
  return conv;
}

double cycles_of(const Plan& plan, const Rates& rates) {
  const double cycles_per_transformed_value = 4.8 / rates.multiplications;
  const std::int64_t filters = round_up(plan.conv.filters, panel_width);
  const double transformed =
      static_cast<double>(plan.runs().typical()) * static_cast<double>(plan.depth() + filters);
  return static_cast<double>(plan.points()) *
         (product_cycles(plan.runs(), plan.depth(), filters, rates) +
          transformed * cycles_per_transformed_value);
}

/// Many weights and few pixels. Such a layer gains little, since its weights double, and its long
/// sums lose the most bits.
bool is_mostly_weights(const ConvProblem& conv) {
  constexpr std::int64_t many_weights = 1 << 18;
  const std::int64_t weights =
      conv.vertical.size * conv.horizontal.size * conv.channels * conv.filters;
  const Dim pixels = conv.batch * conv.out_height * conv.out_width;
  return weights > many_weights && weights / (conv.channels + conv.filters) > 2 * pixels.typical();
}

std::optional<Plan> choose_plan(const ConvProblem& conv, const Rates& rates) {
  constexpr double worth_the_larger_weights = 0.85;
  const std::int64_t depth = conv.vertical.size * conv.horizontal.size * conv.channels;
  double least =
      worth_the_larger_weights * product_cycles(conv.batch * conv.out_height * conv.out_width,
                                                depth, round_up(conv.filters, 8), rates);
  std::optional<Plan> best;
  for (const bool is_turned : {false, true}) {
    for (std::int64_t taps = 2; taps <= most_taps; ++taps) {
      const Plan plan{is_turned ? turned(conv) : conv, is_turned, taps};
      const Window& along = plan.conv.horizontal;
      if (along.size <= along.stride || (along.stride > 1 && along.dilation > 1)) continue;
      if (plan.depth() > most_depth || cycles_of(plan, rates) >= least) continue;
      least = cycles_of(plan, rates);
      best = plan;
    }
  }
  return best;
}

/// What each tap adds to each point: the taps are a polynomial, which is evaluated there. The
/// denominators of Lagrange's interpolation are folded in here, where they cost nothing.
std::vector<std::vector<double>> tap_factors(const Plan& plan) {
  std::vector<double> points = {0.5, -0.5, 2, -2, 1, -1};
  points.resize((plan.points() - 1) / 2 * 2);
  if (plan.points() % 2 == 0) points.push_back(0);
  std::vector<std::vector<double>> factors;
  for (const double point : points) {
    double denominator = 1;
    for (const double other : points) denominator *= other == point ? 1 : point - other;
    std::vector<double>& row = factors.emplace_back();
    for (std::int64_t tap = 0; tap < plan.taps; ++tap)
      row.push_back(std::pow(point, tap) / denominator);
  }
  factors.emplace_back(plan.taps, 0).back() = 1;  // At infinity.
  return factors;
}

/// Transforms the window of one filter and one channel.
void pack_window(const Plan& plan, const std::vector<std::vector<double>>& factors,
                 const float* window, float* to, std::int64_t point_stride) {
  const std::int64_t rows = plan.conv.vertical.size;
  const std::int64_t size = plan.conv.horizontal.size;
  const std::int64_t stride = plan.conv.horizontal.stride;
  const std::int64_t pieces = plan.row_pieces();
  const std::int64_t points = plan.points();
  for (std::int64_t y = 0; y < rows; ++y) {
    for (std::int64_t piece = 0; piece < pieces; ++piece, to += plan.conv.channels * panel_width) {
      const std::int64_t first = piece / stride * stride * plan.taps + piece % stride;
      for (std::int64_t point = 0; point < points; ++point) {
        const double* factor = factors[point].data();
        double sum = 0;
        for (std::int64_t tap = 0, x = first; tap < plan.taps && x < size; ++tap, x += stride)
          sum += factor[tap] * window[plan.is_turned ? x * rows + y : y * size + x];
        to[point * point_stride] = static_cast<float>(sum);
      }
    }
  }
}

Packing pack_points(const Plan& plan, std::int64_t filter_block) {
  const ConvProblem& conv = plan.conv;
  const std::int64_t padded = round_up(conv.filters, panel_width);
  const std::int64_t floats = plan.points() * padded * plan.depth();
  const auto pack = [=](const Tensor& weights) {
    const std::vector<std::vector<double>> factors = tap_factors(plan);
    const std::int64_t cells = plan.conv.vertical.size * plan.conv.horizontal.size;
    Tensor packed(DType::f32, {floats});
    const float* window = weights.elements<float>().data();
    for (std::int64_t f = 0; f < plan.conv.filters; ++f) {
      const std::int64_t block = f / filter_block * filter_block;
      const std::int64_t lane = f % panel_width;
      const std::int64_t point_stride = std::min(filter_block, padded - block) * plan.depth();
      float* to = packed.mutable_elements<float>().data() + lane +
                  (block * plan.points() + f - lane - block) * plan.depth();
      for (std::int64_t c = 0; c < plan.conv.channels; ++c, window += cells)
        pack_window(plan, factors, window, to + c * panel_width, point_stride);
    }
    return packed;
  };
  return {
      fmt::format("{} points along {} of {}x{}x{}x{} filters by {}, stride {}", plan.points(),
                  plan.is_turned ? "columns" : "rows", conv.filters, conv.channels,
                  conv.vertical.size, conv.horizontal.size, filter_block, conv.horizontal.stride),
      floats * float_bytes, pack};
}

Routine routine_for(const Plan& plan, const Target& target) {
  const ConvProblem& conv = plan.conv;
  const std::int64_t filter_block = std::min<std::int64_t>(64, round_up(conv.filters, panel_width));
  const RegisterTile tile = choose_register_tile(plan.runs(), filter_block, target.isa);
  // Every block of runs reads all the weights, so large weights want large blocks.
  const bool large_weights =
      plan.points() * plan.depth() * conv.filters * float_bytes > target.l2_bytes / 2;
  const std::int64_t run_block = even_block(plan.runs(), large_weights ? 36 : 18, tile.rows);

  Routine routine;
  routine.function = "ht_conv_lines";
  routine.header = "kernels/conv_lines.h";
  routine.operands = {"input", "weights"};
  routine.sizes = {
      {"batch", conv.batch},
      {"height", conv.height},
      {"width", conv.width},
      {"out_height", conv.out_height},
      {"out_width", conv.out_width},
      {"channels", conv.channels},
      {"filters", conv.filters},
      {"image_stride", conv.input_strides[0]},
      {"row_stride", conv.input_strides[1]},
      {"pixel_stride", conv.input_strides[2]},
      {"out_row_step", plan.is_turned ? 1 : conv.out_width},
      {"out_pixel_step", plan.is_turned ? conv.out_height : 1},
      {"size_y", conv.vertical.size},
      {"stride_y", conv.vertical.stride},
      {"dilation_y", conv.vertical.dilation},
      {"padding_y", conv.vertical.padding},
      {"stride_x", conv.horizontal.stride},
      {"dilation_x", conv.horizontal.dilation},
      {"padding_x", conv.horizontal.padding},
      {"taps", plan.taps},
      {"row_pieces", plan.row_pieces()},
      {"run_block", run_block},
      {"filter_block", filter_block},
      {"tile_rows", tile.rows},
      {"tile_vectors", tile.vectors},
  };
  routine.tiles = ceil_div(plan.runs(), run_block) * divide_up(conv.filters, filter_block);
  const std::int64_t point_floats =
      run_block * (round_up(plan.depth(), panel_width) + filter_block) + 2 * panel_width;
  routine.scratch_bytes =
      (round_up(conv.channels, panel_width) + plan.points() * point_floats) * float_bytes;
  routine.packing = pack_points(plan, filter_block);
  return routine;
}

}  // namespace

std::optional<Routine> choose_conv_lines(const ConvProblem& conv, const Target& target) {
  constexpr std::int64_t fewest_channels = 8;
  if (target.optimize_size || conv.groups != 1 || conv.channels < fewest_channels ||
      conv.input_strides.back() != 1 || is_mostly_weights(conv)) {
    return std::nullopt;
  }
  const std::optional<Plan> plan = choose_plan(conv, target.rates);
  return plan ? std::optional(routine_for(*plan, target)) : std::nullopt;
}

}  // namespace hardtack::cpu
