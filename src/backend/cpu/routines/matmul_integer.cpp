#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>

#include "backend/cpu/routines/compact.h"
#include "backend/cpu/routines/integer.h"
#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

constexpr std::int64_t cache_line = 64;
/// 32-bit Arm has 14 integer registers, for the sums, both operands and their pointers.
constexpr RegisterTile scalar_tile = {3, 2};

/// A routine of runtime/kernels/ that takes an ht_integer_product, and how it goes about one.
struct Method {
  std::string name;
  RegisterTile tile;
  std::int64_t copy_bytes = 0;  ///< Of a row of a.
  /// Set if the copy is of bytes.
  std::optional<bool> copy_is_signed;
  std::int64_t panel = panel_width;
  std::int64_t row_block = 1;
  std::int64_t column_block = 4 * panel_width;
  std::int64_t other_scratch_bytes = 0;
  bool unroll_epilogue = false;
  std::int64_t rests_at = 0;
};

bool multiplies_pairs(const Isa& isa) {
  return isa.lanes > 1 && isa.lane_factors == 0 && !isa.dot_product;
}

/// One panel wide. Beside its sums it needs registers for a panel's row, a factor and a product.
/// Of the heights that keep the multipliers busy, this one computes the fewest rows in vain.
RegisterTile panel_tile(const Dim& rows, const Isa& isa) {
  constexpr std::int64_t most_sums = 12;
  const std::int64_t vectors = panel_width / isa.lanes;
  const std::int64_t tallest = most_sums / vectors;
  if (!rows.is_constant() || isa.dot_product) return {tallest, vectors};
  const auto cost = [&](std::int64_t height) {
    return divide_up(rows.value(), height) * (4 * height + 1);
  };
  std::int64_t best = tallest;
  for (std::int64_t height = tallest; 3 * height >= 2 * tallest; --height) {
    if (cost(height) < cost(best)) best = height;
  }
  return {best, vectors};
}

/// Keeps the rows of a tile out of each other's sets in the cache.
std::int64_t staggered(std::int64_t bytes) {
  return bytes % (16 * cache_line) == 0 ? bytes + cache_line : bytes;
}

Method choose_method(const IntegerProduct& product, const Isa& isa) {
  const std::int64_t depth = product.depth;
  const bool b_is_signed = is_signed_integer(product.types.b);
  if (isa.lanes == 1) return {"matmul_integer_scalar", scalar_tile, 2 * round_up(depth, 2)};
  if (isa.lane_factors == 0) {
    RegisterTile tile = panel_tile(product.rows, isa);
    const std::int64_t in_bytes = staggered(round_up(depth, 4));
    if (isa.dot_product) return {"matmul_integer_vnni", tile, in_bytes, !b_is_signed};
    if (isa.name == "avx2") {
      // HT_ISA_HAS_ORDERED_INTEGERS, which does best with few rows and two panels.
      const bool has_pairs_of_panels = divide_up(product.columns, panel_width) % 2 == 0 &&
                                       product.group_columns % (2 * panel_width) == 0;
      if (has_pairs_of_panels) tile = {3, 4};
      if (product.types.b_is_small) return {"matmul_integer", tile, in_bytes, false};
      if (b_is_signed && product.types.a_is_mostly_small) {
        // Every four steps may leave a rest, of eight bytes.
        const std::int64_t rests_at = round_up(depth, 32);
        return {.name = "matmul_integer",
                .tile = tile,
                .copy_bytes = staggered(round_up(3 * rests_at + 8, 32)),
                .copy_is_signed = false,
                .rests_at = rests_at};
      }
    }
    return {"matmul_integer", tile, staggered(2 * round_up(depth, 4))};
  }
  // Each row also holds its factors, and some four registers hold b as it is loaded and widened.
  const std::int64_t panel_vectors = panel_width / isa.lanes;
  const RegisterTile tile =
      isa.registers >= 32 ? RegisterTile{5, panel_vectors} : RegisterTile{4, panel_vectors / 2};
  if (isa.dot_product) return {"matmul_integer_dot", tile, round_up(depth, 16), b_is_signed};
  return {"matmul_integer_lanes", tile, 2 * round_up(depth, 4)};
}

/// The copied rows of a block take at most `bytes`, unless one register tile needs more.
void choose_rows(Method& method, const Dim& rows, std::int64_t bytes, std::int64_t most) {
  method.tile.rows = std::clamp<std::int64_t>(rows.range().max, 1, method.tile.rows);
  const std::int64_t used = method.rests_at != 0 ? method.rests_at + cache_line : method.copy_bytes;
  method.row_block = even_block(rows, std::min(bytes / used, most), method.tile.rows);
}

/// They wrap, as the product's sums do.
void write_column_sums(const Tensor& weights, std::int64_t columns, std::byte* to) {
  const std::uint8_t flip = is_signed_integer(weights.dtype()) ? 0x80 : 0;
  const std::span<const std::byte> from = weights.bytes();
  std::vector<std::uint32_t> sums(columns);
  for (std::int64_t row = 0; row < std::ssize(from); row += columns) {
    for (std::int64_t n = 0; n < columns; ++n)
      sums[n] += (std::to_integer<std::uint8_t>(from[row + n]) ^ flip) - flip;
  }
  std::memcpy(to, sums.data(), sums.size() * sizeof sums[0]);
}

/// As runtime/kernels/integer_product.h describes.
Packing grouped_panels(std::int64_t depth, std::int64_t columns, std::int64_t group,
                       std::int64_t panel) {
  const std::int64_t padded_depth = round_up(depth, group);
  const std::int64_t padded_columns = round_up(columns, panel);
  const std::int64_t panel_bytes = padded_columns * padded_depth;
  const bool has_sums = group == 4;
  const std::int64_t bytes = panel_bytes + (has_sums ? padded_columns * 4 : 0);
  const auto pack = [=](const Tensor& weights) {
    Tensor packed(DType::u8, {bytes});
    const std::byte* from = weights.bytes().data();
    std::byte* const to = packed.mutable_bytes().data();
    for (std::int64_t k = 0; k < depth; ++k) {
      std::byte* line = to + k / group * group * panel + k % group;
      for (std::int64_t first = 0; first < columns; first += panel, line += panel * padded_depth) {
        const std::int64_t count = std::min(panel, columns - first);
        for (std::int64_t n = 0; n < count; ++n) line[n * group] = *from++;
      }
    }
    if (has_sums) write_column_sums(weights, columns, to + panel_bytes);
    return packed;
  };
  return {fmt::format("panels of {} in groups of {} bytes", panel, group), bytes, pack};
}

Routine to_routine(const Method& method, const IntegerProduct& product, const Isa& isa) {
  const bool a_is_signed = is_signed_integer(product.types.a);
  const Dim copied_rows = min(round_up(product.rows, method.tile.rows), method.row_block);
  return {
      .function = "ht_" + method.name,
      .header = "kernels/" + method.name + ".h",
      .operands = {"a", "b"},
      .sizes = {{"rows", product.rows},
                {"columns", product.columns},
                {"depth", product.depth},
                {"group", isa.byte_group},
                {"panel", method.panel},
                {"a_row_stride", product.strides.row},
                {"a_column_stride", product.strides.column},
                {"a_is_signed", a_is_signed ? 1 : 0},
                {"b_is_signed", is_signed_integer(product.types.b) ? 1 : 0},
                {"copy_bytes", method.copy_bytes},
                {"copy_is_wide", method.copy_is_signed ? 0 : 1},
                {"copy_is_signed", method.copy_is_signed.value_or(a_is_signed) ? 1 : 0},
                {"rests_at", method.rests_at},
                {"row_block", method.row_block},
                {"column_block", method.column_block},
                {"tile_rows", method.tile.rows},
                {"tile_vectors", method.tile.vectors},
                {"unroll_epilogue", method.unroll_epilogue ? 1 : 0}},
      .tiles = ceil_div(product.rows, method.row_block) *
               divide_up(product.columns, method.column_block),
      .scratch_bytes = copied_rows * method.copy_bytes + method.other_scratch_bytes,
      .packing = grouped_panels(product.depth, product.columns, isa.byte_group, method.panel),
  };
}

/// Copied rows stay in half of the second-level cache, and widened weights in a quarter.
void block_for_pairs(Method& method, const IntegerProduct& product, const Target& target) {
  const std::int64_t column_bytes = (method.copy_is_signed ? 1 : 2) * round_up(product.depth, 4);
  const std::int64_t columns = round_up(product.columns, panel_width);
  if (columns * column_bytes <= target.l2_bytes / 4 && product.rows.typical() >= 256) {
    // A few rows at a time meet all the weights, so that input and output are plain streams.
    method.column_block = columns;
    choose_rows(method, product.rows, target.l1_bytes / 2, 96);
  } else {
    method.column_block =
        even_block(columns, std::min(target.l2_bytes / 8 / column_bytes, 4 * panel_width),
                   method.tile.vectors * target.isa.lanes);
    choose_rows(method, product.rows, target.l2_bytes / 2, 264);
  }
  method.unroll_epilogue =
      product.depth <= 128 && product.rows.typical() >= 128 && !target.optimize_size;
}

}  // namespace

ByteTypes byte_types(DType a, const Tensor& weights) {
  const auto is_small = [](std::byte byte) {
    return std::abs(std::to_integer<std::int8_t>(byte)) <= 64;
  };
  return {a, weights.dtype(),
          weights.dtype() == DType::i8 && std::ranges::all_of(weights.bytes(), is_small)};
}

Routine integer_product(const IntegerProduct& product, const Target& target) {
  const Isa& isa = target.isa;
  Method method = choose_method(product, isa);
  if (wants_compact_routines(target)) {
    method.panel = method.tile.vectors;
    method.column_block = round_up(product.columns, method.panel);
    choose_rows(method, product.rows, 0, 0);
  } else if (multiplies_pairs(isa)) {
    block_for_pairs(method, product, target);
  } else {
    choose_rows(method, product.rows, target.l2_bytes / 2, 32 * method.tile.rows);
  }
  if (product.group_columns != 0) {
    method.column_block = std::min(method.column_block, product.group_columns);
    const std::int64_t unit = std::max(method.panel, method.tile.vectors * isa.lanes);
    while (product.group_columns % method.column_block != 0) method.column_block -= unit;
  }
  if (multiplies_pairs(isa) && !method.copy_is_signed && method.row_block > method.tile.rows)
    method.other_scratch_bytes = 2 * round_up(product.depth, 4) * method.column_block;
  return to_routine(method, product, isa);
}

std::optional<Routine> integer_winograd(const IntegerProduct& product, const Dim& patches,
                                        const Target& target) {
  constexpr std::int64_t points = 16;
  const std::int64_t channels = product.depth / 9;
  const std::int64_t largest_sum =
      product.depth * 255 * (is_signed_integer(product.types.b) ? 128 : 255);
  const bool stays_exact = 4 * largest_sum <= std::numeric_limits<std::int32_t>::max();
  // The weights' transform must be shared by enough patches, and that of a patch by enough filters.
  const bool gains = patches.typical() >= 4 && product.columns >= panel_width &&
                     points * patches.typical() < 7 * product.rows.typical();
  if (!multiplies_pairs(target.isa) || target.optimize_size || !stays_exact || !gains ||
      channels % (2 * target.isa.lanes) != 0) {
    return std::nullopt;
  }
  Method method = {"conv_integer_winograd", panel_tile(patches, target.isa),
                   2 * points * channels + cache_line};
  const std::int64_t column_bytes = 2 * points * (channels + 2);
  method.column_block =
      even_block(product.columns, target.l2_bytes / 3 / column_bytes, panel_width);
  // Weights in several blocks are transformed anew for each block of patches.
  const bool is_one_block = method.column_block >= product.columns;
  choose_rows(method, patches, is_one_block ? 0 : 2 * target.l2_bytes, 54);
  method.other_scratch_bytes =
      points * method.tile.rows * panel_width * 4 + method.column_block * column_bytes;
  IntegerProduct by_patches = product;
  by_patches.rows = patches;
  return to_routine(method, by_patches, target.isa);
}

Routine choose_integer_matmul(const MatMulProblem& problem, ByteTypes types, const Target& target) {
  // Pairs of weights take work to make, which pays only if several rows use them.
  if (wants_compact_routines(target) && problem.rows.range().max < scalar_tile.rows)
    return compact_integer_matmul(problem, types.a, types.b);
  return integer_product(
      {problem.rows, problem.columns.value(), problem.depth.value(), problem.a, types}, target);
}

}  // namespace hardtack::cpu
