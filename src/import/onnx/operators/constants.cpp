// Operators that make a tensor, or hand one on.
#include <algorithm>

#include "import/onnx/operators.h"
#include "ops/indexing.h"
#include "ops/ranges.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

Tensor constant_value(NodeView& node) {
  if (node.has("value_float")) {
    return Tensor::from_doubles(DType::f32, {}, std::vector{node.real("value_float")});
  }
  if (node.has("value_floats")) {
    const std::vector<double> values = node.reals("value_floats");
    return Tensor::from_doubles(DType::f32, {std::ssize(values)}, values);
  }
  if (node.has("value_int")) {
    return Tensor::from_integers(DType::i64, {}, Integers{node.integer("value_int")});
  }
  if (node.has("value_ints")) {
    const Integers values = node.integers("value_ints");
    return Tensor::from_integers(DType::i64, {std::ssize(values)}, values);
  }
  if (node.has("value_string") || node.has("value_strings")) {
    throw UserError("the type string is not supported").with_hint("handle text outside the model");
  }
  return node.tensor(node.has("sparse_value") ? "sparse_value" : "value");
}

Values lower_constant(Builder& b, NodeView& node) { return {b.constant(constant_value(node))}; }

Values lower_constant_of_shape(Builder& b, NodeView& node) {
  const Value fill =
      node.has("value") ? to_scalar(b, b.constant(node.tensor("value"))) : b.scalar(DType::f32, 0);
  return {b.broadcast_to(fill, to_sizes(b, node.input(0), "size"))};
}

Values lower_eye_like(Builder& b, NodeView& node) {
  const Value x = expect_rank(node.input(0), 2, "the input");
  const Value diagonal = b.symbolic(std::clamp(node.integer("k", 0), -max_offset, max_offset));
  const Value is_on_diagonal = b.equal(diagonal_numbers(b, x.dim(0), x.dim(1)), diagonal);
  return {b.cast(is_on_diagonal, node.dtype("dtype", x.dtype()))};
}

Values lower_range(Builder& b, NodeView& node) {
  node.ignore({"stash_type"});  // The 16-bit floats are always widened.
  const Value start = to_scalar(b, node.input(0));
  const Value limit = to_scalar(b, node.input(1));
  return {arithmetic_range(b, start, limit, to_scalar(b, node.input(2)))};
}

Values lower_shape(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const auto position = [&](std::string_view name, std::int64_t fallback) {
    const std::int64_t axis = node.integer(name, fallback);
    return static_cast<int>(std::clamp<std::int64_t>(axis + (axis < 0) * x.rank(), 0, x.rank()));
  };
  const int start = position("start", 0);
  const int end = std::max(start, position("end", x.rank()));
  return {b.symbolic(sub_shape(x.shape(), start, end), {end - start})};
}

Values lower_size(Builder& b, NodeView& node) {
  return {b.symbolic(element_count(node.input(0).shape()))};
}

Items lower_identity(Builder& /*b*/, NodeView& node) { return {node.item(0)}; }

}  // namespace

OperatorTable constant_operators() {
  return {
      {"Constant", lower_constant, Halves::kept},
      {"ConstantOfShape", lower_constant_of_shape, Halves::kept},
      {"EyeLike", lower_eye_like, Halves::kept},
      {"Identity", lower_identity, Halves::kept},
      {"Range", lower_range},
      {"Shape", lower_shape, Halves::kept},
      {"Size", lower_size, Halves::kept},
  };
}

}  // namespace hardtack::onnx
