// The operators of com.microsoft whose weights are quantised in blocks.
#include <algorithm>

#include "import/onnx/operators.h"
#include "import/onnx/operators/quantized_inputs.h"
#include "ops/indexing.h"
#include "ops/matrices.h"
#include "ops/narrow.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

int read_bits(NodeView& node) {
  const std::int64_t bits = node.integer("bits", 4);
  if (bits == 2 || bits == 4 || bits == 8) return static_cast<int>(bits);
  throw UserError("weights of {} bits are not supported", bits)
      .with_hint("quantise the model to 2, 4 or 8 bits");
}

std::int64_t read_size(NodeView& node, std::string_view name) {
  const std::int64_t size = node.integer(name);
  if (size < 1 || size > max_axis_size)
    throw UserError("{} is {}, which is not a size", name, size);
  return size;
}

/// The tensor of that shape whose rows are packed into whole bytes. Early exporters flatten them.
Value unpack_rows(Builder& b, Value bytes, int bits, const Shape& shape) {
  if (bytes.dtype() != DType::u8) throw UserError("expected uint8, but found {}", bytes.type());
  Shape packed = shape;
  packed.back() = ceil_div(shape.back(), 8 / bits);
  const Value fields = unpack_fields(b, b.reshape(bytes, packed), bits);
  return b.slice(fields, fields.rank() - 1, 0, shape.back());
}

/// The zero point of unsigned fields for which none is given.
Value midpoint(Builder& b, int bits) { return b.scalar(DType::u8, 1 << (bits - 1)); }

/// MatMulNBits's weights, as [N, K].
Value dequantized_weights(Builder& b, NodeView& node, const Shape& shape, int bits,
                          std::int64_t block) {
  const Shape blocks = shape_of_blocks(shape, 1, block);
  const Value block_numbers = node.optional_input(4);
  const auto spread = [&](Value parameters) {
    parameters = b.reshape(parameters, blocks);
    if (!block_numbers) return spread_over_blocks(b, parameters, 1, block, shape[1]);
    b.require_at_most(shape[1], expect_rank(block_numbers, 1, "g_idx").dim(0),
                      "g_idx is too short");
    return gather(b, parameters, b.slice(block_numbers, 0, 0, shape[1]), 1);
  };
  Value zero_point = midpoint(b, bits);
  if (const Value given = node.optional_input(3)) {
    zero_point = spread(is_float(given.dtype()) ? given : unpack_rows(b, given, bits, blocks));
  }
  const Value padded = unpack_rows(b, node.input(1), bits, {blocks[0], blocks[1] * block});
  return dequantize(b,
                    {b.slice(padded, 1, 0, shape[1]), spread(scale_input(b, node, 2)), zero_point});
}

Values lower_matmul_nbits(Builder& b, NodeView& node) {
  node.ignore({"accuracy_level"});  // It permits less precision than f32, and never demands it.
  if (node.flag("weight_prepacked")) {
    throw UserError("its weights are packed for a GPU").with_hint("export it for the CPU");
  }
  const Shape shape = {read_size(node, "N"), read_size(node, "K")};
  const int bits = read_bits(node);
  const std::int64_t block = read_size(node, "block_size");
  const Value bias = node.optional_input(5);
  const bool is_omitted = element_count(node.input(1).shape()) == Dim(0);
  const Value weights =
      is_omitted ? b.full(DType::f32, shape, 0) : dequantized_weights(b, node, shape, bits, block);
  const Value y = matrix_product(b, node.input(0), transpose_matrices(b, weights));
  return {bias ? b.add(y, b.broadcast_to(bias, y.shape())) : y};
}

Values lower_gather_block_quantized(Builder& b, NodeView& node) {
  Value data = node.input(0);
  const int rank = data.rank();
  const int gather_axis = normalize_axis(node.integer("gather_axis", 0), rank);
  const int axis = normalize_axis(node.integer("quantize_axis", 1), rank);
  const bool is_packed = data.dtype() == DType::u8;
  node.ignore({"bits"});  // The other types say how many bits they have.
  const int bits = is_packed ? read_bits(node) : bit_width(data.dtype());
  if (is_packed) data = unpack_fields(b, data, bits);
  std::int64_t block = node.integer("block_size", 128);
  if (block == 0) block = std::max<std::int64_t>(data.dim(axis).range().max, 1);
  const Shape blocks = shape_of_blocks(data.shape(), axis, block);

  // Only what is gathered is dequantised.
  const Value positions = checked_positions(b, node.input(1), data.dim(gather_axis));
  const auto pick = [&](Value parameters) {
    parameters = b.broadcast_to(parameters, blocks);
    if (axis == gather_axis) return b.gather(parameters, b.div(positions, b.symbolic(block)), axis);
    const int moved = axis < gather_axis ? axis : axis + positions.rank() - 1;
    return spread_over_blocks(b, b.gather(parameters, positions, gather_axis), moved, block,
                              data.dim(axis));
  };
  Value zero_point = is_packed ? midpoint(b, bits) : Value{};
  if (const Value given = node.optional_input(3)) {
    zero_point = pick(is_packed ? unpack_rows(b, given, bits, blocks) : given);
  }
  const Value y = dequantize(
      b, {b.gather(data, positions, gather_axis), pick(scale_input(b, node, 2)), zero_point});
  return {b.cast(y, node.input(2).dtype())};
}

}  // namespace

OperatorTable microsoft_block_operators() {
  const OperatorTable table = {
      {"GatherBlockQuantized", lower_gather_block_quantized, Halves::kept},
      {"MatMulNBits", lower_matmul_nbits},
  };
  return in_domain(domain::microsoft, table);
}

}  // namespace hardtack::onnx
