// How a product is divided, in the terms of runtime/solana/kernels/strip.h
// and packed.h.
#pragma once

#include <algorithm>
#include <string_view>

#include "backend/solana/products.h"
#include "backend/solana/products/geometry.h"

namespace hardtack::solana {

/// The largest magnitudes of the activations and of the weights.
struct Limits {
  std::int64_t x = 0;
  std::int64_t y = 0;
};

/// How weights are put in words.
struct WordFormat {
  std::string_view name;
  int lanes = 1;
  int bytes = 8;

  int lane_bits() const { return 64 / lanes; }
  bool has_excess() const { return bytes < 8; }
  /// Whether a load of a word brings the start of the next.
  bool overlaps() const { return bytes == 6; }
  /// Of one step of a panel's depth.
  std::int64_t step_bytes(std::int64_t words) const { return words * bytes + (overlaps() ? 2 : 0); }
};

/// Neighbouring panels of one width.
struct Band {
  std::int64_t words = 0;
  std::int64_t panels = 0;
};

struct PackedLayout {
  Geometry geometry;
  WordFormat format;
  bool is_packed_in_run = false;  ///< By each tile, since the second operand is not constant.
  std::int64_t widest_panel = 0;  ///< In words.
  std::int64_t slice_channels = 0;
  std::int64_t piece_rows = 1;
  std::int64_t blocks = 1;
  std::int64_t block_columns = 0;  ///< Of each block but the last: whole panels of the widest.

  /// Whether neighbouring windows share their places in the strip.
  bool shares_places() const;
  std::int64_t taps() const;
  std::int64_t depth() const { return geometry.cells() * slice_channels; }
  std::int64_t slices() const { return divide_up(geometry.channels, slice_channels); }
  std::int64_t pieces() const { return divide_up(geometry.axes.back().outputs, piece_rows); }
  std::int64_t last_block_columns() const {
    return geometry.filters - (blocks - 1) * block_columns;
  }
  std::int64_t widest_block() const { return std::max(block_columns, last_block_columns()); }
  /// The panels that hold this many columns, from the widest to the narrowest.
  std::vector<Band> bands(std::int64_t columns) const;
  /// Of the panels of one slice that hold this many columns.
  std::int64_t panel_bytes(std::int64_t columns) const;
  std::int64_t bytes() const { return geometry.groups * slices() * panel_bytes(geometry.filters); }
};

/// A window of more cells would make a tile too long.
inline constexpr std::int64_t most_window_cells = 2048;

/// A layout in which no lane can overflow.
PackedLayout choose_layout(const Geometry& geometry, Limits limits, bool has_constant_weights,
                           Economy economy);

}  // namespace hardtack::solana
