#include <algorithm>
#include <cstring>
#include <vector>

#include "backend/cpu/routines/compact.h"
#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

constexpr std::int64_t columns_per_block = 4 * panel_width;

/// One of runtime/kernels/matmul_integer*.h, and what its register tile asks for.
struct Method {
  std::string name;
  RegisterTile tile;
  std::int64_t copy_bytes = 0;  ///< Of a row of a.
};

Method choose_method(std::int64_t depth, const Isa& isa) {
  // 32-bit Arm has 14 integer registers, for the sums, both operands and their pointers.
  if (isa.lanes == 1) return {"matmul_integer_scalar", {3, 2}, 2 * round_up(depth, 2)};
  const std::int64_t panel_vectors = panel_width / isa.lanes;
  if (isa.lane_factors == 0) {
    // Beside its sums a tile needs registers for a panel's row, a factor and a product.
    constexpr std::int64_t sums = 12;
    return {
        "matmul_integer", {divide_up(sums, panel_vectors), panel_vectors}, 2 * round_up(depth, 2)};
  }
  // Each row also holds its factors, and some four registers hold b as it is loaded and widened.
  const RegisterTile tile =
      isa.registers >= 32 ? RegisterTile{5, panel_vectors} : RegisterTile{4, panel_vectors / 2};
  if (isa.dot_product) return {"matmul_integer_dot", tile, round_up(depth, 16)};
  return {"matmul_integer_lanes", tile, 2 * round_up(depth, 4)};
}

/// They wrap, as the product's sums do.
void write_column_sums(const Tensor& weights, std::int64_t columns, std::byte* to) {
  const bool is_signed = is_signed_integer(weights.dtype());
  const std::span<const std::byte> from = weights.bytes();
  std::vector<std::uint32_t> sums(columns);
  for (std::int64_t i = 0; i < std::ssize(from); ++i) {
    sums[i % columns] +=
        is_signed ? std::to_integer<std::int8_t>(from[i]) : std::to_integer<std::uint8_t>(from[i]);
  }
  std::memcpy(to, sums.data(), sums.size() * sizeof sums[0]);
}

/// As runtime/kernels/integer_product.h describes.
Packing grouped_panels(std::int64_t depth, std::int64_t columns, std::int64_t group) {
  const std::int64_t groups = divide_up(depth, group);
  const std::int64_t padded_columns = round_up(columns, panel_width);
  const std::int64_t panel_bytes = padded_columns * groups * group;
  const bool has_sums = group == 4;
  const std::int64_t bytes = panel_bytes + (has_sums ? padded_columns * 4 : 0);
  return {fmt::format("panels in groups of {} bytes", group), bytes, [=](const Tensor& weights) {
            Tensor packed(DType::u8, {bytes});
            const std::span<const std::byte> from = weights.bytes();
            const std::span<std::byte> to = packed.mutable_bytes();
            for (std::int64_t k = 0; k < depth; ++k) {
              for (std::int64_t n = 0; n < columns; ++n) {
                const std::int64_t line = n / panel_width * groups + k / group;
                to[(line * panel_width + n % panel_width) * group + k % group] =
                    from[k * columns + n];
              }
            }
            if (has_sums) write_column_sums(weights, columns, to.data() + panel_bytes);
            return packed;
          }};
}

}  // namespace

Routine choose_integer_matmul(const MatMulProblem& problem, DType a, DType b,
                              const Target& target) {
  if (wants_compact_routines(target)) return compact_integer_matmul(problem, a, b);
  const std::int64_t depth = problem.depth.value();
  const Method method = choose_method(depth, target.isa);
  const std::int64_t tile_rows =
      std::clamp<std::int64_t>(problem.rows.range().max, 1, method.tile.rows);
  // The copied rows of a block stay in half of the second-level cache.
  const std::int64_t row_block =
      tile_rows *
      std::clamp<std::int64_t>(target.l2_bytes / 2 / (method.copy_bytes * tile_rows), 1, 32);
  return {
      .function = "ht_" + method.name,
      .header = "kernels/" + method.name + ".h",
      .operands = {"a", "b"},
      .sizes = {{"rows", problem.rows},
                {"columns", problem.columns},
                {"depth", depth},
                {"group", target.isa.byte_group},
                {"a_row_stride", problem.a.row},
                {"a_column_stride", problem.a.column},
                {"a_is_signed", is_signed_integer(a) ? 1 : 0},
                {"b_is_signed", is_signed_integer(b) ? 1 : 0},
                {"copy_bytes", method.copy_bytes},
                {"row_block", row_block},
                {"column_block", columns_per_block},
                {"tile_rows", tile_rows},
                {"tile_vectors", method.tile.vectors}},
      .tiles = ceil_div(problem.rows, row_block) * ceil_div(problem.columns, columns_per_block),
      .scratch_bytes = min(problem.rows, row_block) * method.copy_bytes,
      .packing = grouped_panels(depth, problem.columns.value(), target.isa.byte_group),
  };
}

}  // namespace hardtack::cpu
