#include "backend/cpu/routines/matmul_widening.h"

#include <algorithm>
#include <numeric>

#include "backend/cpu/routines/compact.h"
#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

/// Widening a strip into scratch and a short tile cost as much as this many rows, one by one.
constexpr std::int64_t rows_without_scratch = 3;
/// Enough panels for all the streams of a row.
constexpr std::int64_t least_columns = 4 * panel_width;

}  // namespace

std::int64_t WordLayout::word_steps() const {
  if (has_scales()) return format == WeightFormat::i8 ? 4 : 8;
  return format == WeightFormat::f32 ? 1 : 2;
}

std::int64_t WordLayout::words() const { return divide_up(depth, word_steps()); }
std::int64_t WordLayout::blocks() const { return divide_up(depth, block); }
std::int64_t WordLayout::panels() const { return divide_up(columns, panel_width); }

Routine choose_widening_matmul(const MatMulProblem& problem, const WordLayout& layout,
                               const Target& target) {
  const RegisterTile tile = choose_register_tile(problem.rows, problem.columns, target.isa);
  const std::int64_t strip = std::lcm(tile.vectors * target.isa.lanes, panel_width);
  const std::int64_t column_block = round_up(least_columns, strip);
  // Each block of rows widens the weights anew, so it is as long as the cache allows.
  const std::int64_t cached_rows = target.l2_bytes / 2 / (layout.depth * float_bytes);
  const std::int64_t row_block =
      even_block(problem.rows, std::clamp<std::int64_t>(cached_rows, 132, 264), tile.rows);
  const bool is_always_few =
      wants_compact_routines(target) || provably_le(problem.rows, rows_without_scratch);

  Routine routine;
  routine.function = "ht_matmul_widening";
  routine.header = "kernels/matmul_widening.h";
  routine.operands = {"a", "words"};
  if (layout.has_scales()) routine.operands.emplace_back("scales");
  if (layout.has_zero_points) routine.operands.emplace_back("zero_points");
  routine.sizes = {
      {"format", static_cast<std::int64_t>(layout.format)},
      {"has_zero_points", layout.has_zero_points ? 1 : 0},
      {"block", layout.block},
      {"rows", problem.rows},
      {"columns", problem.columns},
      {"depth", problem.depth},
      {"a_row_stride", problem.a.row},
      {"a_column_stride", problem.a.column},
      {"few_rows", is_always_few ? problem.rows : rows_without_scratch},
      {"row_block", row_block},
      {"column_block", column_block},
      {"strip", strip},
      {"tile_rows", tile.rows},
      {"tile_vectors", tile.vectors},
  };
  routine.tiles = ceil_div(problem.columns, column_block);
  if (is_always_few) return routine;
  routine.tiles *= ceil_div(problem.rows, row_block);
  if (layout.format != WeightFormat::f32)
    routine.scratch_bytes = layout.words() * layout.word_steps() * strip * float_bytes;
  return routine;
}

}  // namespace hardtack::cpu
