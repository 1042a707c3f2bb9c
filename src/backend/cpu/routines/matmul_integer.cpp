#include <algorithm>

#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

/// Beside its sums a tile needs registers for a panel's row, a factor and a product.
constexpr std::int64_t sums_per_tile = 12;
constexpr std::int64_t columns_per_block = 4 * panel_width;

Packing paired_panels(std::int64_t depth, std::int64_t columns) {
  const std::int64_t even_depth = round_up(depth, 2);
  const std::int64_t bytes = round_up(columns, panel_width) * even_depth;
  return {"paired panels", bytes, [=](const Tensor& weights) {
            Tensor packed(DType::u8, {bytes});
            const std::span<const std::byte> from = weights.bytes();
            const std::span<std::byte> to = packed.mutable_bytes();
            for (std::int64_t k = 0; k < depth; ++k) {
              for (std::int64_t n = 0; n < columns; ++n) {
                const std::int64_t step = n / panel_width * even_depth / 2 + k / 2;
                to[(step * panel_width + n % panel_width) * 2 + k % 2] = from[k * columns + n];
              }
            }
            return packed;
          }};
}

}  // namespace

Routine choose_integer_matmul(const MatMulProblem& problem, DType a, DType b,
                              const Target& target) {
  const std::int64_t row_bytes = ceil_div(problem.depth, 2).value() * 4;
  const std::int64_t tile_rows = std::clamp<std::int64_t>(
      problem.rows.range().max, 1, sums_per_tile * target.isa.lanes / panel_width);
  // The widened rows of a block stay in half of the second-level cache.
  const std::int64_t row_block =
      tile_rows * std::clamp<std::int64_t>(target.l2_bytes / 2 / (row_bytes * tile_rows), 1, 32);
  return {
      .function = "ht_matmul_integer",
      .header = "kernels/matmul_integer.h",
      .operands = {"a", "b"},
      .sizes = {{"rows", problem.rows},
                {"columns", problem.columns},
                {"depth", problem.depth},
                {"a_row_stride", problem.a.row},
                {"a_column_stride", problem.a.column},
                {"a_is_signed", is_signed_integer(a) ? 1 : 0},
                {"b_is_signed", is_signed_integer(b) ? 1 : 0},
                {"row_block", row_block},
                {"column_block", columns_per_block},
                {"tile_rows", tile_rows}},
      .tiles = ceil_div(problem.rows, row_block) * ceil_div(problem.columns, columns_per_block),
      .scratch_bytes = min(problem.rows, row_block) * row_bytes,
      .packing = paired_panels(problem.depth.value(), problem.columns.value()),
  };
}

}  // namespace hardtack::cpu
