#include "backend/cpu/routines/tiling.h"

#include <algorithm>
#include <numeric>

namespace hardtack::cpu {
namespace {

// The bounds of the arrays in runtime/kernels/tile.h.
constexpr std::int64_t max_sums = 24;
constexpr std::int64_t max_vectors = 8;

/// Sums that two multipliers with a latency of four cycles need, to stay busy.
constexpr std::int64_t sums_in_flight = 8;

/// A size to plan for. One that is known only at run time may well be larger than is typical.
std::int64_t planned(const Dim& size, std::int64_t at_least) {
  return std::max<std::int64_t>({1, size.typical(), std::min(at_least, size.range().max)});
}

/// The time of one step of a tile: multipliers or loads limit it, and loads always cost a little.
double step_cost(RegisterTile tile) {
  const std::int64_t loads = tile.rows + tile.vectors;
  const double cost =
      static_cast<double>(std::max({tile.rows * tile.vectors, loads, sums_in_flight})) +
      0.1 * static_cast<double>(loads);
  // With one vector, every multiplication waits for a load of its own.
  if (tile.vectors == 1) return 1.2 * cost;
  // Three vectors straddle panels, and so read more cache lines than they use.
  return tile.vectors == 3 ? 1.04 * cost : cost;
}

/// The most rows that a tile of so many vectors has registers for.
std::int64_t room_for_rows(std::int64_t vectors, const Isa& isa) {
  if (isa.lane_factors == 0) {
    // Beside its sums, a tile of several rows holds its vectors of b and one element of a.
    // Compilers spill sums unless one more register is free.
    return std::min(max_sums, isa.registers - vectors - 2) / vectors;
  }
  // Each row has its sums and its factors. The rest is for a batch of b's vectors, and a core that
  // runs in order does better with a large batch than with one more row.
  const std::int64_t batch = isa.registers >= 32 ? 6 : 2;
  return (isa.registers - batch - 1) * isa.lanes / (vectors * isa.lanes + isa.lane_factors);
}

}  // namespace

std::vector<RegisterTile> rank_register_tiles(const Dim& rows, const Dim& columns, const Isa& isa,
                                              std::int64_t max_rows) {
  const std::int64_t row_count = planned(rows, 2 * max_rows);
  const std::int64_t vector_count = divide_up(planned(columns, 4 * panel_width), isa.lanes);
  std::vector<RegisterTile> tiles;
  for (std::int64_t vectors = 1; vectors <= max_vectors; vectors += vectors < 4 ? 1 : vectors) {
    if (vectors > 4 && row_count > 1) break;
    const std::int64_t room = room_for_rows(vectors, isa);
    tiles.push_back({std::clamp<std::int64_t>(room, 1, std::min(max_rows, row_count)), vectors});
  }
  std::ranges::stable_sort(tiles, {}, [&](RegisterTile tile) {
    return step_cost(tile) * static_cast<double>(divide_up(vector_count, tile.vectors)) /
           static_cast<double>(tile.rows);
  });
  return tiles;
}

RegisterTile choose_register_tile(const Dim& rows, const Dim& columns, const Isa& isa,
                                  std::int64_t max_rows) {
  return rank_register_tiles(rows, columns, isa, max_rows).front();
}

std::int64_t even_block(const Dim& size, std::int64_t wanted, std::int64_t unit) {
  const std::int64_t limit = std::max(unit, wanted / unit * unit);
  const std::int64_t total = planned(size, limit);
  return round_up(divide_up(total, divide_up(total, limit)), unit);
}

double product_cycles(const Dim& rows, std::int64_t depth, std::int64_t filters,
                      const Rates& rates) {
  const double weights = static_cast<double>(depth) * static_cast<double>(filters);
  const double computing = weights * static_cast<double>(rows.typical()) / rates.multiplications;
  const double fetching = weights / rates.weights;
  return std::max(computing, fetching) + std::min(computing, fetching) / 4;
}

bool outgrows_cache(const Dim& rows, const Dim& columns, const Target& target) {
  return planned(rows, 1) > target.l2_bytes / 2 / float_bytes / planned(columns, 1);
}

Blocking choose_blocking(const Dim& rows, const Dim& columns, const Dim& depth, RegisterTile tile,
                         const Target& target) {
  const std::int64_t line_bytes = planned(depth, 1) * float_bytes;
  const std::int64_t column_count = planned(columns, 1);
  const std::int64_t column_unit = std::lcm(tile.vectors * target.isa.lanes, panel_width);
  const bool weights_stay_in_cache = column_count <= target.l2_bytes / 4 / line_bytes;
  // With little work for each result, the traffic of the results counts more than the weights'.
  const bool is_wide =
      line_bytes >= 256 && column_count >= std::max<std::int64_t>(256, 2 * planned(depth, 1));
  const bool is_shallow = line_bytes <= 1024;
  const std::int64_t rows_in_cache = target.l2_bytes / float_bytes / column_count;
  const bool streams = is_wide && is_shallow && planned(rows, 1) > 3 * rows_in_cache / 2;

  Blocking blocking = {.tile = tile};
  if (streams || (is_wide && !is_shallow && outgrows_cache(rows, columns, target))) {
    blocking.lookahead = {.columns = std::max(column_unit, 2 * panel_width)};
  }
  if (streams && planned(rows, 1) >= 128) {
    // Few rows are few streams of results. Weights from further away need more rows to share them.
    const bool weights_fit = column_count <= target.l2_bytes / 2 / line_bytes;
    blocking.rows = even_block(rows, weights_fit ? 24 : 54, tile.rows);
    blocking.columns = even_block(columns, 512, column_unit);
    blocking.prefetch = !weights_stay_in_cache;
  } else if (weights_stay_in_cache && planned(rows, 1) >= 256) {
    // A few rows at a time meet all the weights, so that input and output are plain streams.
    blocking.rows = even_block(
        rows, std::clamp<std::int64_t>(target.l1_bytes / 2 / line_bytes, 48, 96), tile.rows);
    blocking.columns = even_block(columns, 1024, column_unit);
  } else {
    // As many rows as the cache holds share each panel, which is fetched meanwhile.
    blocking.rows = even_block(
        rows, std::clamp<std::int64_t>(target.l2_bytes / 2 / line_bytes, 66, 264), tile.rows);
    blocking.columns = even_block(columns, 64, column_unit);
    blocking.prefetch = tile.rows > 1;
  }
  blocking.unroll_epilogue = target.isa.lanes > 1 && columns.is_constant() && depth.is_constant() &&
                             depth.value() <= 96 && planned(rows, 1) >= 48;
  return blocking;
}

}  // namespace hardtack::cpu
