#include "import/paddle/operators.h"
#include "import/paddle/operators/listed_tensor.h"
#include "ops/ranges.h"
#include "ops/shapes.h"
#include "support/parse_number.h"

namespace hardtack::paddle {
namespace {

/// The legacy `value` is a float, so the exact number is also there as text.
Value fill_value(Builder& b, NodeView& node, DType dtype) {
  const std::string_view text = node.text("str_value", "");
  if (text.empty() || node.has("ValueTensor")) {
    return node.scalar({"ValueTensor", "value"}, dtype, 0);
  }
  node.ignore("value");
  if (const auto integer = parse_number<std::int64_t>(text)) {
    return b.constant(Tensor::from_integers(dtype, {}, Integers{*integer}));
  }
  if (const auto real = parse_number<double>(text)) return b.scalar(dtype, *real);
  throw UserError("str_value '{}' is not a number", text);
}

Values lower_full(Builder& b, NodeView& node) {
  const Value sizes = node.integer_vector({"ShapeTensor", "ShapeTensorList", "shape"});
  const Value fill = fill_value(b, node, node.dtype("dtype", DType::f32));
  return {b.broadcast_to(fill, to_sizes(b, sizes, "size"))};
}

Values lower_full_int_array(Builder& b, NodeView& node) {
  const Integers values = node.integers("value");
  return {b.constant(
      Tensor::from_integers(node.dtype("dtype", DType::i64), {std::ssize(values)}, values))};
}

Values lower_full_like(Builder& b, NodeView& node) {
  const Value x = node.input();
  return {b.broadcast_to(node.scalar("value", node.dtype("dtype", x.dtype()), 0), x.shape())};
}

/// One axis takes its size from an axis of the input.
Values lower_full_batch_size_like(Builder& b, NodeView& node) {
  const Value x = node.input("Input");
  const Values sizes = node.integer_scalars("shape");
  const int batch_axis = node.axis("output_dim_idx", static_cast<int>(sizes.size()), 0);
  Shape shape;
  for (const Value size : sizes) {
    const bool is_batch = std::ssize(shape) == batch_axis;
    shape.push_back(is_batch ? x.dim(node.axis("input_dim_idx", x.rank(), 0))
                             : to_size(b, size, "size"));
  }
  return {b.broadcast_to(fill_value(b, node, node.dtype("dtype", DType::f32)), shape)};
}

Values lower_assign_value(Builder& b, NodeView& node) {
  node.ignore("X");  // In PIR, the tensor that it overwrites.
  return {listed_tensor(b, node, node.dtype("dtype"))};
}

Values lower_range(Builder& b, NodeView& node) {
  const DType dtype = node.dtype("dtype", node.input("Start").dtype());
  const Value start = node.scalar("Start", dtype);
  const Value end = node.scalar("End", dtype);
  return {arithmetic_range(b, start, end, node.scalar("Step", dtype))};
}

Values lower_linspace(Builder& b, NodeView& node) {
  const DType dtype = node.dtype("dtype", DType::f32);
  const Value start = b.cast(node.scalar("Start", dtype), DType::f64);
  const Value stop = b.cast(node.scalar("Stop", dtype), DType::f64);
  const Dim count = to_size(b, node.scalar("Num", DType::i64), "count");
  const Value distances = b.mul(b.cast(b.iota(count), DType::f64), b.sub(stop, start));
  return {b.cast(b.add(start, b.div(distances, dim_as(b, max(count - 1, 1), DType::f64))), dtype)};
}

Values lower_numel(Builder& b, NodeView& node) {
  return {b.symbolic(element_count(node.input("Input").shape()))};
}

}  // namespace

OperatorTable constant_operators() {
  return {
      {"assign_value", "assign_value assign_value_", lower_assign_value},
      {"fill_any_like", "full_like", lower_full_like, "X value"},
      {"fill_constant", "full full_with_tensor", lower_full, "ValueTensor ShapeTensor"},
      {"fill_constant_batch_size_like", "", lower_full_batch_size_like, "Input"},
      {"", "full_int_array", lower_full_int_array, ""},
      {"linspace", "linspace", lower_linspace, "Start Stop Num"},
      {"range", "arange", lower_range, "Start End Step"},
      {"size", "numel", lower_numel, "Input"},
  };
}

}  // namespace hardtack::paddle
