#include "backend/cuda/routines/product.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "backend/cuda/routines/tiles.h"
#include "kernel/c_syntax.h"
#include "support/rounding.h"

namespace hardtack::cuda {
namespace {

/// Up to so many rows, a product takes as long as reading its other operand once.
constexpr std::int64_t few_rows = 4;
/// Rows that are only sometimes few get a kernel of their own if there is this much to read.
constexpr std::int64_t many_weights = std::int64_t{1} << 20;
/// What tiles are chosen for when the typical rows are few, and so say nothing about the others.
constexpr std::int64_t rows_if_not_few = 64;
/// Every GPU since Maxwell has 64 K registers in a multiprocessor.
constexpr int threads_of_128_registers = 512;

/// Copies an array of three axes, whose strides are `from`, into lines of `pitch` elements.
template <typename Element>
void copy_lines(const Tensor& weights, const Extents& extents, const Extents& from,
                std::int64_t pitch, Tensor& packed) {
  const std::span<const Element> source = weights.elements<Element>();
  const std::span<Element> lines = packed.mutable_elements<Element>();
  for (std::int64_t line = 0; line < extents[0]; ++line) {
    std::int64_t next = line * pitch;
    for (std::int64_t outer = 0; outer < extents[1]; ++outer) {
      for (std::int64_t inner = 0; inner < extents[2]; ++inner)
        lines[next++] = source[line * from[0] + outer * from[1] + inner * from[2]];
    }
  }
}

const Dim& columns_of(const Product& product) { return *product.result.column.as_atom()->extent; }

/// What both kernels are told.
RoutineCall describe(const Product& product) {
  RoutineCall call{product.result};
  call.types = {product.a.loader, product.b.loader};
  call.sizes = {
      {"rows", product.result.rows()}, {"columns", columns_of(product)}, {"depth", product.depth}};
  for (const auto& [name, lines] : {std::pair("a", &product.a), std::pair("b", &product.b)}) {
    call.operands.push_back({fmt::format("{}.data", name), product.dtype, lines->start});
    for (const auto& [field, size] : lines->sizes)
      call.sizes.emplace_back(fmt::format("{}.{}", name, field), size);
  }
  call.operations = 2 * call.batches * call.rows() * columns_of(product) * product.depth;
  return call;
}

RoutineCall plan_matvec(const Product& product) {
  constexpr int threads = 128;
  const std::int64_t rows =
      std::clamp<std::int64_t>(product.result.rows().range().max, 1, few_rows);
  const std::int64_t pieces = divide_up(product.depth.typical(), piece_length(product.dtype));
  const auto lanes = static_cast<int>(std::bit_floor<std::uint64_t>(
      std::clamp<std::int64_t>(pieces, few_rows, ProductTile::warp_size)));
  RoutineCall call = describe(product);
  call.function = "ht_matvec";
  call.header = "cuda/kernels/matvec.h";
  call.template_arguments = {std::to_string(rows), std::to_string(lanes), std::to_string(threads)};
  call.threads = threads;
  call.blocks = ceil_div(columns_of(product), threads / lanes);
  return call;
}

bool fits_128_registers(const Product& product, const Gpu& gpu) {
  if (product.dtype == DType::f16) return gpu.has_tensor_cores();
  return product.a.needs_few_registers && product.b.needs_few_registers;
}

RoutineCall plan_tiles(const Product& product, std::int64_t typical_rows, const Gpu& gpu) {
  const ProductTile tile = choose_tile({.batches = product.result.batches.typical(),
                                        .rows = typical_rows,
                                        .columns = columns_of(product).typical(),
                                        .depth = product.depth.typical(),
                                        .dtype = product.dtype},
                                       gpu);
  RoutineCall call = describe(product);
  call.function = "ht_product";
  call.header = "cuda/kernels/product.h";
  call.kind = product.kind;
  call.template_arguments = {
      fmt::format("ht_tile<{}, {}, {}, {}>", tile.rows, tile.columns, tile.pieces, tile.slices())};
  call.threads = tile.threads();
  call.resident_blocks =
      fits_128_registers(product, gpu) ? threads_of_128_registers / call.threads : 1;
  call.blocks = ceil_div(call.rows(), tile.rows) * ceil_div(columns_of(product), tile.columns);
  return call;
}

/// Leaves a call no blocks unless `condition`, which is 0 or 1, is 1.
RoutineCall only_if(const Dim& condition, RoutineCall call) {
  call.blocks *= condition;
  call.operations *= condition;
  return call;
}

}  // namespace

std::int64_t piece_length(DType dtype) {
  return vector_bytes / static_cast<std::int64_t>(size_of(dtype));
}

std::string_view loader_access(bool whole_pieces, bool across) {
  if (whole_pieces) return "ht_whole_pieces";
  return across ? "ht_across_lines" : "ht_along_lines";
}

Lines strided_lines(const lowering::Address& start, const Dim& line_stride, const Dim& depth_stride,
                    const Dim& depth, DType dtype, const plan::Program& program) {
  const bool whole_pieces =
      depth_stride == 1 && is_aligned(start, {line_stride, depth}, dtype, program);
  const bool across = !whole_pieces && depth_stride != 1 && line_stride == 1;
  return {.loader = fmt::format("ht_strided_lines<{}, {}>", kernel::c_type(dtype),
                                loader_access(whole_pieces, across)),
          .start = start,
          .sizes = {{"depth", depth}, {"line_stride", line_stride}, {"depth_stride", depth_stride}},
          .has_adjacent_lines = across,
          .needs_few_registers = whole_pieces};
}

Lines packed_lines(Value weights, const Extents& extents, const Axes& order, const Dim& first_line,
                   lowering::Launcher& launcher) {
  const DType dtype = weights.dtype();
  const Extents strides = {extents[1] * extents[2], extents[2], 1};
  Extents ordered;
  Extents from;
  for (const int axis : order) {
    ordered.push_back(extents[axis]);
    from.push_back(strides[axis]);
  }
  const std::int64_t pitch = round_up(ordered[1] * ordered[2], piece_length(dtype));
  const Packing packing{.format = fmt::format("lines {} by {}", ordered, from),
                        .bytes = ordered[0] * pitch * static_cast<std::int64_t>(size_of(dtype)),
                        .pack = [=](const Tensor& tensor) {
                          Tensor packed(dtype, {ordered[0], pitch});
                          const auto copy =
                              dtype == DType::f32 ? copy_lines<float> : copy_lines<std::uint16_t>;
                          copy(tensor, ordered, from, pitch, packed);
                          return packed;
                        }};
  return strided_lines({launcher.pack(weights, packing), first_line * pitch}, pitch, 1, pitch,
                       dtype, launcher.program());
}

std::vector<RoutineCall> plan_product(const Product& product, const Gpu& gpu) {
  const Dim& rows = product.result.rows();
  const bool can_stream = !product.b.has_adjacent_lines;
  if (can_stream && provably_le(rows, few_rows))
    return {only_if(min(rows, 1), plan_matvec(product))};

  const auto least = [](const Dim& symbol) {
    return std::max<std::int64_t>(symbol.range().min, 1);
  };
  const bool is_typically_few = rows.typical() <= few_rows;
  const bool is_worth_streaming =
      is_typically_few || (rows.evaluate(least) <= few_rows &&
                           (columns_of(product) * product.depth).typical() >= many_weights);
  if (!can_stream || !is_worth_streaming) return {plan_tiles(product, rows.typical(), gpu)};

  const Dim has_many = min(max(rows - few_rows, 0), 1);
  const std::int64_t typical_rows = is_typically_few ? rows_if_not_few : rows.typical();
  return {only_if(min(rows, 1) - has_many, plan_matvec(product)),
          only_if(has_many, plan_tiles(product, typical_rows, gpu))};
}

}  // namespace hardtack::cuda
