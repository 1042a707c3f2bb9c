#include "backend/cpu/routines/winograd.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "backend/cpu/routines/choices.h"
#include "backend/cpu/routines/packing.h"
#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

/// The most channels that the routine gathers through any stride: HT_WINOGRAD_FEW_CHANNELS.
constexpr std::int64_t few_channels = 4;

std::optional<WinogradAxis> fit_axis(const Window& window, std::int64_t span) {
  const WinogradAxis axis = {window, span};
  const bool fits =
      window.dilation == 1 && window.stride <= 2 && axis.taps() > 1 && axis.side() > 1;
  return fits ? std::optional(axis) : std::nullopt;
}

Dim count_patches(const ConvProblem& conv, const WinogradPatch& patch) {
  return conv.batch * ceil_div(conv.out_height, patch.y.side()) *
         ceil_div(conv.out_width, patch.x.side());
}

/// Larger patches need fewer multiplications but more weights, which must come from memory.
double conv_cycles(const ConvProblem& conv, std::int64_t weights_per_pair, const Dim& rows,
                   const Rates& rates) {
  return product_cycles(rows, weights_per_pair * conv.channels, round_up(conv.filters, 8), rates);
}

double winograd_cycles(const ConvProblem& conv, const WinogradPatch& patch, const Rates& rates) {
  constexpr double multiplications_per_transformed_value = 8;
  const Dim patches = count_patches(conv, patch);
  const std::int64_t values =
      patch.points() * (patch.phases() * conv.channels + round_up(conv.filters, 8));
  const double transformed = static_cast<double>(patches.typical()) * static_cast<double>(values);
  return conv_cycles(conv, patch.weights(), patches, rates) +
         transformed * multiplications_per_transformed_value / rates.multiplications;
}

/// Only weights that stay small may grow more than fourfold.
bool is_affordable(const ConvProblem& conv, const WinogradPatch& patch) {
  constexpr std::int64_t small_bytes = 3'500'000;
  return patch.weights() <= 4 * conv.vertical.size * conv.horizontal.size ||
         patch.weights() * conv.channels * conv.filters * float_bytes <= small_bytes;
}

/// A block's points should stay in the cache. But every block reads all the weights, so large
/// weights want large blocks.
std::int64_t patches_per_block(std::int64_t patch_bytes, std::int64_t weight_bytes,
                               const Target& target) {
  const std::int64_t least = weight_bytes > 8 * target.l2_bytes   ? 36
                             : weight_bytes > 2 * target.l2_bytes ? 18
                                                                  : 12;
  return std::clamp<std::int64_t>(target.l2_bytes / 2 / patch_bytes, least, 96);
}

/// Whether enough patches hang over an edge to be worth a turn of their own.
bool has_many_ragged_patches(const ConvProblem& conv, const WinogradPatch& patch) {
  const auto is_ragged = [](const Dim& size, std::int64_t side) {
    return size.typical() % side != 0 && size.typical() < 6 * side;
  };
  return is_ragged(conv.out_height, patch.y.side()) || is_ragged(conv.out_width, patch.x.side());
}

}  // namespace

std::optional<WinogradPatch> choose_winograd_patch(const ConvProblem& conv, const Target& target) {
  constexpr double least_gain = 1.2;
  constexpr double worth_timing = 1.5;  // times the cycles of the best
  if (conv.groups != 1 || target.optimize_size) return std::nullopt;
  using Method = std::optional<WinogradPatch>;
  const double direct = conv_cycles(conv, conv.vertical.size * conv.horizontal.size,
                                    conv.batch * conv.out_height * conv.out_width, target.rates);
  std::multimap<double, Method> by_cycles;
  by_cycles.emplace(direct / least_gain, std::nullopt);
  for (const std::int64_t span : {4, 6}) {
    const std::optional<WinogradAxis> y = fit_axis(conv.vertical, span);
    const std::optional<WinogradAxis> x = fit_axis(conv.horizontal, span);
    if (!y || !x) continue;
    const WinogradPatch patch = {*y, *x};
    if (patch.phases() * conv.channels < 8 || !is_affordable(conv, patch)) continue;
    by_cycles.emplace(winograd_cycles(conv, patch, target.rates), patch);
  }
  if (by_cycles.size() == 1) return std::nullopt;
  std::vector<Method> methods;
  for (const auto& [cycles, method] : by_cycles) {
    if (cycles <= worth_timing * by_cycles.begin()->first) methods.push_back(method);
  }
  const auto name = [](const Method& method) {
    if (!method) return std::string("direct");
    return fmt::format("winograd {}x{}", method->y.side(), method->x.side());
  };
  return Choices(target, conv).among("method", methods, name);
}

std::optional<Routine> plan_winograd(Routine routine, const ConvProblem& conv,
                                     const WinogradPatch& patch, const Target& target) {
  const bool gathers = conv.channels <= few_channels;
  const Dim& channel_stride = conv.input_strides.back();
  if (!gathers && channel_stride != 1) return std::nullopt;

  // Rows that lie a multiple of 1 kB apart would crowd into a few sets of the cache.
  std::int64_t patch_stride = round_up(patch.phases() * conv.channels, panel_width);
  if (patch_stride * float_bytes % 1024 == 0) patch_stride += panel_width;
  const std::int64_t filter_block = std::min<std::int64_t>(64, round_up(conv.filters, panel_width));
  const std::int64_t weight_bytes = patch.weights() * conv.channels * conv.filters * float_bytes;
  const std::int64_t patch_bytes = patch.points() * (patch_stride + filter_block) * float_bytes;
  const Dim patches = count_patches(conv, patch);
  const Choices choices(target, conv);
  const RegisterTile tile = choices.tile(patches, filter_block);
  const std::int64_t usual_block =
      even_block(patches, patches_per_block(patch_bytes, weight_bytes, target), tile.rows);
  const std::int64_t patch_block = choices.block("patches", usual_block, patches, tile.rows);

  routine.sizes.insert(routine.sizes.end(),
                       {{"batch", conv.batch},
                        {"channel_stride", channel_stride},
                        {"channels", conv.channels},
                        {"filters", conv.filters},
                        {"patch_stride", patch_stride},
                        {"patch_block", patch_block},
                        {"filter_block", filter_block},
                        {"tile_rows", tile.rows},
                        {"tile_vectors", tile.vectors},
                        {"prefetch", weight_bytes > target.l2_bytes / 4 ? 1 : 0},
                        {"edges_apart", has_many_ragged_patches(conv, patch) ? 1 : 0}});
  for (const auto& [name, axis] : {std::pair("y", patch.y), std::pair("x", patch.x)}) {
    routine.sizes.emplace_back(std::string("size_") + name, axis.window.size);
    routine.sizes.emplace_back(std::string("stride_") + name, axis.window.stride);
    routine.sizes.emplace_back(std::string("span_") + name, axis.span);
  }
  routine.tiles = ceil_div(patches, patch_block) * divide_up(conv.filters, filter_block);
  const std::int64_t staged = gathers ? patch.points() * panel_width : patch_stride;
  routine.scratch_bytes =
      patch_block * patch_bytes + (staged + patch.points() * 2 * panel_width) * float_bytes;
  routine.packing = winograd_points(conv, patch, filter_block);
  if (outgrows_cache(conv.batch * conv.out_height * conv.out_width, conv.filters, target)) {
    routine.lookahead = {.rows = patch.x.side()};
  }
  return routine;
}

}  // namespace hardtack::cpu
