#include "ops/quantization.h"

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/matrices.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// A scale or a zero point of the whole tensor, of each slice along an axis, or of each block
/// along it, ready to be broadcast against the first input.
Value parameter(Builder& b, NodeView& node, Value given) {
  const Value x = node.input(0);
  const std::int64_t listed_axis = node.integer("axis", 1);
  const std::int64_t block = node.integer("block_size", 0);
  if (!given) return given;
  if (block == 0 && element_count(given.shape()) == Dim(1)) return to_scalar(b, given);
  const int axis = normalize_axis(listed_axis, x.rank());
  if (block == 0) {
    return along_axis(b, expect_rank(given, 1, "a scale or a zero point"), axis, x.rank());
  }
  if (block < 0 || block > max_axis_size) throw UserError("{} is not a block size", block);
  Shape blocks = x.shape();
  blocks[axis] = ceil_div(x.dim(axis), block);
  given = b.expect_shape(given, blocks, "there is not one scale and zero point for each block");
  return b.slice(repeat_each(b, given, axis, block), axis, 0, x.dim(axis));
}

Values lower_quantize_linear(Builder& b, NodeView& node) {
  node.ignore({"saturate"});  // It is about the 8-bit floats.
  const Value zero_point = parameter(b, node, node.optional_input(2));
  const DType to = node.dtype("output_dtype", zero_point ? zero_point.dtype() : DType::u8);
  const DType real = node.dtype("precision", DType::f32) == DType::f64 ? DType::f64 : DType::f32;
  const Value scale = parameter(b, node, b.cast(node.input(1), real));
  return {quantize(b, b.cast(node.input(0), real), scale, zero_point, to)};
}

Values lower_dequantize_linear(Builder& b, NodeView& node) {
  if (node.integer("output_dtype", 0) != 0) node.set_output_type(0, node.dtype("output_dtype"));
  const Value scale = parameter(b, node, expect_float(node.input(1)));
  return {dequantize(b, node.input(0), scale, parameter(b, node, node.optional_input(2)))};
}

Values lower_dynamic_quantize_linear(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  const Value zero = b.like(x, 0);
  // The range takes in 0, so that 0 is exact.
  const auto bound = [&](ScalarOp extreme) {
    return b.apply(extreme, {to_scalar(b, b.reduce(extreme, x, axis_range(0, x.rank()))), zero});
  };
  const Value low = bound(ScalarOp::min);
  const Value range = b.sub(bound(ScalarOp::max), low);
  const Value step = b.select(b.equal(range, zero), b.like(x, 1), b.div(range, b.like(x, 255)));
  const Value zero_point = quantize(b, b.sub(zero, low), step, {}, DType::u8);
  return {quantize(b, x, step, zero_point, DType::u8), step, zero_point};
}

Values lower_matmul_integer(Builder& b, NodeView& node) {
  Value row_zeros = node.optional_input(2);
  if (row_zeros && row_zeros.rank() == 1 && node.input(0).rank() > 1) {
    row_zeros = b.unsqueeze(row_zeros, {1});
  }
  const Value left = remove_zero_point(b, node.input(0), row_zeros);
  return {matrix_product(b, left, remove_zero_point(b, node.input(1), node.optional_input(3)))};
}

}  // namespace

OperatorTable quantization_operators() {
  return {
      {"DequantizeLinear", lower_dequantize_linear},
      {"DynamicQuantizeLinear", lower_dynamic_quantize_linear},
      {"MatMulInteger", lower_matmul_integer},
      {"QuantizeLinear", lower_quantize_linear},
  };
}

}  // namespace hardtack::onnx
