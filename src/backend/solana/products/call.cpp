#include "backend/solana/products/call.h"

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
  const auto packed_bytes = [&](std::int64_t columns) {
    return layout.is_packed_in_run ? 0 : layout.panel_bytes(columns);
  };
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
                         {"last_block_columns", layout.last_block_columns()},
                         {"window_bytes", 2 * layout.depth()},
                         {"row_stride", row_stride(layout)},
                         {"input_pixel_stride", 2 * g.input_strides.pixel},
                         {"input_group_stride", 2 * g.input_strides.group},
                         {"output_pixel_stride", result_bytes * g.output_strides.pixel},
                         {"output_group_stride", result_bytes * g.output_strides.group},
                         {"output_block_stride", result_bytes * layout.block_columns},
                         {"weights_slice_stride", packed_bytes(g.filters)},
                         {"weights_block_stride", packed_bytes(layout.block_columns)}};
  return fmt::format("static const ht_packed_problem problem = {{\n{}{}}};\n", axes,
                     print_fields(fields));
}

std::string print_loop(const PackedLayout& layout, DType result) {
  const std::string_view format = layout.format.name;
  std::string body = layout.format.has_excess()
                         ? "  if (ht_open_tile(&job, tile, begin)) ht_total_windows(&job);\n"
                         : "  ht_open_tile(&job, tile, begin);\n";
  if (layout.is_packed_in_run)
    body += fmt::format("  ht_pack_{}(&job, tile, {});\n", format, layout.widest_panel);
  for (const Band& band : layout.bands(layout.geometry.filters))
    body += fmt::format("  ht_{}_{}_{}(&job);\n", format, band.words, result);
  return fmt::format(
      "ht_packed_job job;\n"
      "job.problem = &problem, job.input = in0, job.weights = (const uint8_t*)in1;\n"
      "job.output = out, job.scratch = scratch;\n"
      "for (ht_index tile = begin; tile < end; ++tile) {{\n{}}}\n",
      body);
}

}  // namespace

Product call_routines(const PackedLayout& layout, DType result) {
  const Geometry& g = layout.geometry;
  const std::int64_t strip_bytes =
      (layout.piece_rows - 1) * row_stride(layout) + 2 * layout.depth();
  Product product{
      .kind = g.cells() == 1 ? "dense" : "conv",
      .header = "solana/kernels/packed.h",
      .call = print_problem(layout, size_of(result)) + print_loop(layout, result),
      .tiles = g.lines() * layout.pieces() * g.groups * layout.slices() * layout.blocks,
      .scratch_bytes = 8 * layout.piece_rows + strip_bytes + layout.taps() * cell_bytes(layout)};
  if (layout.is_packed_in_run) {
    product.kind = "matmul";
    product.header = "solana/kernels/packing.h";
    product.scratch_bytes += layout.panel_bytes(layout.widest_block());
  } else {
    product.packing = packing_for(layout);
  }
  return product;
}

}  // namespace hardtack::solana
