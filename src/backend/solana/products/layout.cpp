#include "backend/solana/products/layout.h"

#include <algorithm>
#include <limits>

namespace hardtack::solana {
namespace {

constexpr WordFormat triples{"triples", 3, 8};
constexpr WordFormat pairs{"pairs", 2, 8};
constexpr WordFormat close_pairs{"close_pairs", 2, 6};
constexpr WordFormat halfwords{"halfwords", 1, 2};
constexpr WordFormat single_bytes{"bytes", 1, 1};

/// In compute units. A transaction may end with this much unused, which is under 2% of it.
constexpr std::int64_t tile_budget = 24'000;
/// At this depth, a tile has room for two panels of the widest.
constexpr std::int64_t deepest_slice = 512;

// Each format and width brings a routine, of 4 to 6 KB for the widest and 1 KB for the others.
constexpr std::int64_t multiply_adds_worth_wide_panels = 8'192;
constexpr std::int64_t weights_worth_smaller_words = 4'096;

/// The most terms that a lane can take, or 0 if the weights do not fit the format's words.
std::int64_t capacity(const WordFormat& format, Limits limits) {
  if (format.bytes == 1 && limits.y > 127) return 0;
  if (format.overlaps() && limits.y > 32'767) return 0;
  const auto largest_sum = static_cast<std::int64_t>(~0ULL >> (65 - format.lane_bits()));
  return largest_sum / std::max<std::int64_t>(limits.x * limits.y, 1);
}

// Estimates of compute units, from the routines' instructions. Only choices depend on them.

std::int64_t row_cost(const PackedLayout& layout, std::int64_t columns) {
  const std::int64_t to_empty_word = 5 * layout.format.lanes + (layout.format.has_excess() ? 3 : 0);
  std::int64_t cost = 0;
  for (const auto [words, panels] : layout.bands(columns)) {
    const std::int64_t unrolled = words <= 2 ? 8 : layout.format.overlaps() ? 32 : 16;
    const std::int64_t turns = layout.depth() / unrolled + layout.depth() % unrolled;
    cost += panels * (layout.depth() * (3 * words + 1) + 4 * turns + words * to_empty_word + 25);
  }
  return cost;
}

std::int64_t strip_cost(const PackedLayout& layout, std::int64_t rows) {
  const Axis& line = layout.geometry.axes.back();
  const std::int64_t places = layout.shares_places() ? (rows - 1) * line.stride + line.cells : rows;
  const std::int64_t cell = 16 + 6 * (layout.slice_channels / 4 + layout.slice_channels % 4);
  const std::int64_t totals = layout.format.has_excess() ? rows * (25 + 2 * layout.depth()) : 0;
  return 180 + layout.taps() * (90 + places * cell) + totals;
}

std::int64_t piece_cost(const PackedLayout& layout, std::int64_t rows, std::int64_t columns) {
  const std::int64_t to_pack = layout.is_packed_in_run ? columns * (20 + 7 * layout.depth()) : 0;
  return strip_cost(layout, rows) + to_pack + rows * row_cost(layout, columns);
}

/// Of a line of one group.
std::int64_t line_cost(const PackedLayout& layout) {
  return layout.slices() *
         piece_cost(layout, layout.geometry.axes.back().outputs, layout.geometry.filters);
}

/// Gives `layout` the cheapest slices that its lanes can take, if they can take a window.
bool divide_into_slices(PackedLayout& layout, Limits limits) {
  const Geometry& g = layout.geometry;
  const std::int64_t terms =
      std::min(capacity(layout.format, limits), std::max(deepest_slice, g.cells()));
  PackedLayout trial = layout;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (trial.slice_channels = std::min(g.channels, terms / g.cells()); trial.slice_channels > 0;
       --trial.slice_channels) {
    if (const std::int64_t cost = line_cost(trial); cost < least) layout = trial, least = cost;
  }
  return terms >= g.cells();
}

/// Transactions are filled as if each tile were the dearest, so this keeps that sum low. The
/// smallest tile, one row of one panel, is taken even if it is over the budget.
void divide_into_tiles(PackedLayout& layout) {
  const std::int64_t pixels = layout.geometry.axes.back().outputs;
  const std::int64_t width = layout.widest_panel * layout.format.lanes;
  // What is too narrow for a panel of the widest joins the last block.
  const std::int64_t all_panels = std::max<std::int64_t>(layout.geometry.filters / width, 1);
  PackedLayout trial = layout;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t panels = 1; panels <= all_panels; ++panels) {
    trial.blocks = divide_up(all_panels, panels);
    trial.block_columns = trial.blocks == 1 ? 0 : panels * width;
    for (trial.piece_rows = 1; trial.piece_rows <= pixels; ++trial.piece_rows) {
      const std::int64_t cost = piece_cost(trial, trial.piece_rows, trial.widest_block());
      if (cost > tile_budget && panels * trial.piece_rows > 1) break;
      const std::int64_t sum = trial.pieces() * trial.blocks * cost;
      if (sum < least) layout = trial, least = sum;
    }
  }
}

}  // namespace

bool PackedLayout::shares_places() const {
  const Axis& line = geometry.axes.back();
  return line.dilation == 1 && line.stride <= line.cells;
}

std::int64_t PackedLayout::taps() const {
  return geometry.cells() / (shares_places() ? geometry.axes.back().cells : 1);
}

std::vector<Band> PackedLayout::bands(std::int64_t columns) const {
  std::vector<Band> result;
  for (const std::int64_t words : {widest_panel, std::int64_t{2}, std::int64_t{1}}) {
    const std::int64_t width = words * format.lanes;
    const std::int64_t panels = words == 1 ? divide_up(columns, width) : columns / width;
    if (panels > 0) result.push_back({words, panels});
    columns -= panels * width;
  }
  return result;
}

std::int64_t PackedLayout::panel_bytes(std::int64_t columns) const {
  std::int64_t bytes = 0;
  for (const auto [words, panels] : bands(columns))
    bytes += panels * (8 * words + depth() * format.step_bytes(words));
  return bytes;
}

PackedLayout choose_layout(const Geometry& geometry, Limits limits, bool has_constant_weights,
                           Economy economy) {
  const bool is_wide =
      economy == Economy::fastest || geometry.multiply_adds() >= multiply_adds_worth_wide_panels;
  std::vector<WordFormat> formats = {pairs, halfwords};
  if (has_constant_weights) formats.insert(formats.end(), {triples, close_pairs, single_bytes});
  std::vector<PackedLayout> layouts;
  for (const WordFormat& format : formats) {
    PackedLayout layout{.geometry = geometry,
                        .format = format,
                        .is_packed_in_run = !has_constant_weights,
                        .widest_panel = is_wide ? 6 : 2};
    if (divide_into_slices(layout, limits)) layouts.push_back(std::move(layout));
  }
  PackedLayout best = std::ranges::min(layouts, {}, line_cost);
  if (has_constant_weights && economy == Economy::smallest &&
      geometry.weights() >= weights_worth_smaller_words) {
    // Against pairs, halfwords would double the compute units to save a third of the bytes.
    const std::int64_t least = line_cost(best);
    std::erase_if(layouts, [&](const PackedLayout& layout) {
      return layout.format.bytes == 2 && line_cost(layout) > least + least / 2;
    });
    best = std::ranges::min(layouts, {}, &PackedLayout::bytes);
  }
  divide_into_tiles(best);
  return best;
}

}  // namespace hardtack::solana
