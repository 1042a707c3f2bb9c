#include "backend/solana/products/calls.h"

#include <algorithm>
#include <utility>

#include "backend/solana/products/pack.h"

namespace hardtack::solana {
namespace {

using Fields = std::vector<std::pair<std::string_view, std::int64_t>>;

/// Designated initialisers, a few on each line. Fields that are 0 are left out.
std::string print_fields(const Fields& fields) {
  constexpr std::size_t line_length = 90;
  std::string text;
  std::string line;
  for (const auto& [name, value] : fields) {
    if (value == 0) continue;
    const std::string field = fmt::format(" .{} = {},", name, value);
    if (line.size() + field.size() > line_length)
      text += fmt::format("   {}\n", std::exchange(line, ""));
    line += field;
  }
  return fmt::format("{}   {}\n", text, line);
}

std::string print_axis(std::string_view name, const Axis& axis, std::int64_t taps) {
  return fmt::format("    .{} = {{{}, {}, {}, {}, {}, {}}},\n", name, axis.inputs, axis.outputs,
                     taps, axis.stride, axis.dilation, axis.padding);
}

std::int64_t cell_bytes(const PackedLayout& layout) { return 2 * layout.slice_channels; }

std::int64_t row_stride(const PackedLayout& layout) {
  const std::int64_t places = layout.shares_places() ? layout.geometry.axes.back().stride : 1;
  return places * layout.taps() * cell_bytes(layout);
}

std::string print_problem(const PackedLayout& layout, std::int64_t result_bytes) {
  const Geometry& g = layout.geometry;
  const Axis& line = g.axes.back();
  std::string axes = print_axis("line", line, layout.shares_places() ? 1 : line.cells);
  const std::int64_t across = std::ssize(g.axes) - 1;
  for (std::int64_t i = 0; i < across; ++i) {
    const Axis& axis = g.axes[across - 1 - i];
    axes += print_axis(fmt::format("across[{}]", i), axis, axis.cells);
  }
  const Fields fields = {{"axes_across", across},
                         {"taps", layout.taps()},
                         {"place_step", layout.shares_places() ? 1 : line.stride},
                         {"cell_bytes", cell_bytes(layout)},
                         {"cell_word_bytes", cell_bytes(layout) / 8 * 8},
                         {"other_taps_bytes", (layout.taps() - 1) * cell_bytes(layout)},
                         {"groups", g.groups},
                         {"channels", g.channels},
                         {"columns", g.filters},
                         {"slices", layout.slices()},
                         {"slice_channels", layout.slice_channels},
                         {"pieces", layout.pieces()},
                         {"piece_rows", layout.piece_rows},
                         {"blocks", layout.blocks},
                         {"block_columns", layout.block_columns},
                         {"window_bytes", 2 * layout.depth()},
                         {"row_stride", row_stride(layout)},
                         {"input_pixel_stride", 2 * g.input_strides.pixel},
                         {"input_group_stride", 2 * g.input_strides.group},
                         {"output_pixel_stride", result_bytes * g.output_strides.pixel},
                         {"output_group_stride", result_bytes * g.output_strides.group},
                         {"output_block_stride", result_bytes * layout.block_columns},
                         {"weights_slice_stride", layout.panel_bytes(g.filters)},
                         {"weights_block_stride", layout.panel_bytes(layout.block_columns)}};
  return fmt::format("static const ht_packed_problem problem = {{\n{}{}}};\n", axes,
                     print_fields(fields));
}

}  // namespace

Product call_packed(const PackedLayout& layout, DType result) {
  const Geometry& g = layout.geometry;
  std::string tile = layout.format.has_excess()
                         ? "  if (ht_open_tile(&job, tile, begin)) ht_total_windows(&job);\n"
                         : "  ht_open_tile(&job, tile, begin);\n";
  for (const Band& band : layout.bands(g.filters))
    tile += fmt::format("  ht_{}_{}_{}(&job);\n", layout.format.name, band.words, result);

  const std::int64_t strip_bytes =
      (layout.piece_rows - 1) * row_stride(layout) + 2 * layout.depth();
  return {.kind = g.cells() == 1 ? "dense" : "conv",
          .header = "solana/kernels/packed.h",
          .call = fmt::format("{}ht_packed_job job;\n"
                              "job.problem = &problem, job.input = in0, job.weights = in1;\n"
                              "job.output = out, job.scratch = scratch;\n"
                              "for (ht_index tile = begin; tile < end; ++tile) {{\n{}}}\n",
                              print_problem(layout, size_of(result)), tile),
          .tiles = g.lines() * layout.pieces() * g.groups * layout.slices() * layout.blocks,
          .scratch_bytes = 8 * layout.piece_rows + strip_bytes + layout.taps() * cell_bytes(layout),
          .packing = packing_for(layout)};
}

Product call_matmul(const Geometry& geometry, DType result) {
  constexpr std::int64_t multiply_adds_in_tile = 4096;
  constexpr std::int64_t width = 4;  // HT_MATMUL_COLUMNS
  const std::int64_t rows = geometry.axes.back().outputs;
  const std::int64_t panels = divide_up(geometry.filters, width);
  const std::int64_t most_panels =
      std::max<std::int64_t>(multiply_adds_in_tile / (width * geometry.channels), 1);
  const std::int64_t blocks = divide_up(panels, most_panels);
  const Fields fields = {{"rows", rows},
                         {"columns", geometry.filters},
                         {"depth", geometry.channels},
                         {"blocks", blocks},
                         {"block_columns", divide_up(panels, blocks) * width},
                         {"is_wide", result == DType::i64}};
  return {.kind = "matmul",
          .header = "solana/kernels/matmul.h",
          .call = fmt::format("static const ht_matmul_problem problem = {{\n{}}};\n"
                              "const ht_matmul_operands operands = {{&problem, in0, in1, out}};\n"
                              "ht_matmul(&operands, begin, end);\n",
                              print_fields(fields)),
          .tiles = geometry.groups * rows * blocks};
}

}  // namespace hardtack::solana
