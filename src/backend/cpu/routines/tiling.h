// What the routines built on runtime/kernels/tile.h share: register tiles, blocks and panels.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/cpu/routines/routine.h"
#include "support/rounding.h"

namespace hardtack::cpu {

/// Columns in a panel of packed weights, on every instruction set: HT_PANEL.
inline constexpr std::int64_t panel_width = 16;
inline constexpr std::int64_t float_bytes = sizeof(float);

using hardtack::round_up;
inline Dim round_up(const Dim& a, std::int64_t b) { return ceil_div(a, Dim(b)) * b; }

struct RegisterTile {
  std::int64_t rows = 1;
  std::int64_t vectors = 1;
};

/// The shapes that the registers have room for, fastest first.
std::vector<RegisterTile> rank_register_tiles(const Dim& rows, const Dim& columns, const Isa& isa,
                                              std::int64_t max_rows);

/// The shape that covers a product of this size in the fewest cycles.
RegisterTile choose_register_tile(const Dim& rows, const Dim& columns, const Isa& isa,
                                  std::int64_t max_rows = 12);

/// A multiple of `unit` that cuts `size` into even blocks of about `wanted` or fewer.
std::int64_t even_block(const Dim& size, std::int64_t wanted, std::int64_t unit);

/// Of a product whose weights come from memory while it computes.
double product_cycles(const Dim& rows, std::int64_t depth, std::int64_t filters,
                      const Rates& rates);

/// Whether a result of this size and a residual are too much to be found in the cache.
bool outgrows_cache(const Dim& rows, const Dim& columns, const Target& target);

/// How a product with panels of weights is cut into tiles of work.
struct Blocking {
  RegisterTile tile;
  std::int64_t rows = 1;
  std::int64_t columns = panel_width;
  bool prefetch = false;
  bool unroll_epilogue = false;
  std::optional<Lookahead> lookahead;
};

Blocking choose_blocking(const Dim& rows, const Dim& columns, const Dim& depth, RegisterTile tile,
                         const Target& target);

}  // namespace hardtack::cpu
