// Operators that draw random numbers. The numbers are ours: ONNX fixes only their distribution.
#include "ops/random.h"

#include <algorithm>
#include <bit>

#include "import/onnx/operators.h"
#include "import/onnx/scope.h"
#include "ops/arithmetic.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// Nodes with equal seeds draw alike. One without a seed has a stream of its own, named by a
/// negative number that is the bits of no float.
Value stream_of(Builder& b, NodeView& node, bool has_whole_seed = false) {
  if (node.scope().frame().repeats) {
    throw UserError("random numbers inside a Loop or a Scan are not supported")
        .with_hint("draw them all before the loop, and index them by its step");
  }
  if (!node.has("seed")) return random_stream(b, -node.scope().importer().nodes_imported);
  const double seed =
      has_whole_seed ? static_cast<double>(node.integer("seed")) : node.real("seed");
  return random_stream(b, std::bit_cast<std::uint64_t>(seed));
}

TensorType stated_type(NodeView& node) {
  const Extents extents = node.integers("shape");
  if (std::ranges::any_of(extents, [](std::int64_t size) { return size < 0; })) {
    throw UserError("the shape {} has a negative size", to_string(extents));
  }
  return {node.dtype("dtype", DType::f32), to_shape(extents)};
}

TensorType type_like_input(NodeView& node) {
  const Value x = node.input(0);
  return {node.dtype("dtype", x.dtype()), x.shape()};
}

/// offset + scale * the standard distribution.
Value draw(Builder& b, NodeView& node, decltype(random_uniform) standard, const TensorType& type,
           double offset, double scale) {
  if (!is_float(type.dtype)) {
    throw UserError("the result must be a float, but is {}", type.dtype)
        .with_hint("set the node's dtype attribute");
  }
  const DType wide = is_storage_only(type.dtype) ? DType::f32 : type.dtype;
  const Value x = standard(b, stream_of(b, node), wide, type.shape);
  return b.cast(b.add(b.mul(x, b.like(x, scale)), b.like(x, offset)), type.dtype);
}

template <TensorType (*result_type)(NodeView&)>
Values lower_uniform(Builder& b, NodeView& node) {
  const double low = node.real("low", 0);
  return {draw(b, node, random_uniform, result_type(node), low, node.real("high", 1) - low)};
}

template <TensorType (*result_type)(NodeView&)>
Values lower_normal(Builder& b, NodeView& node) {
  const double mean = node.real("mean", 0);
  return {draw(b, node, random_normal, result_type(node), mean, node.real("scale", 1))};
}

Values lower_bernoulli(Builder& b, NodeView& node) {
  const Value chance = expect_float(node.input(0));
  const Value drawn = random_uniform(b, stream_of(b, node), DType::f64, chance.shape());
  return {b.cast(b.less(drawn, b.cast(chance, DType::f64)), node.dtype("dtype", chance.dtype()))};
}

Values lower_multinomial(Builder& b, NodeView& node) {
  const Value logits = expect_float(node.input(0));
  const std::int64_t count = node.integer("sample_size", 1);
  if (count < 0) throw UserError("the sample size is {}, which is negative", count);
  const Value classes = random_classes(b, stream_of(b, node), logits, count);
  return {b.cast(classes, node.dtype("dtype", DType::i32))};
}

Values lower_dropout(Builder& b, NodeView& node) {
  node.ignore({"ratio", "seed"});
  const Value x = node.input(0);
  if (node.opset() < 7 && !node.flag("is_test")) {
    throw UserError("it is in training mode").with_hint("export the model for inference");
  }
  const Value is_training = node.optional_input(2);
  if (!is_training || known_splat(is_training) == 0.0) {
    return {x, b.full(node.opset() < 10 ? x.dtype() : DType::boolean, x.shape(), 1)};
  }
  const DType wide = is_storage_only(expect_float(x).dtype()) ? DType::f32 : x.dtype();
  const Value given = node.optional_input(1);
  const Value stated = given ? b.cast(to_scalar(b, given), wide) : b.scalar(wide, 0.5);
  const Value ratio = b.select(to_scalar(b, is_training), stated, b.like(stated, 0));
  const Value drawn = random_uniform(b, stream_of(b, node, true), wide, x.shape());
  const Value is_kept = b.less_equal(ratio, drawn);
  const Value scaled = b.div(b.cast(x, wide), b.sub(b.like(ratio, 1), ratio));
  node.set_output_type(0, x.dtype());
  return {b.select(is_kept, scaled, b.like(scaled, 0)), is_kept};
}

}  // namespace

OperatorTable random_operators() {
  return {
      {"Bernoulli", lower_bernoulli, Halves::kept},
      {"Dropout", lower_dropout, Halves::kept},
      {"Multinomial", lower_multinomial, Halves::kept},
      {"RandomNormal", lower_normal<stated_type>, Halves::kept},
      {"RandomNormalLike", lower_normal<type_like_input>, Halves::kept},
      {"RandomUniform", lower_uniform<stated_type>, Halves::kept},
      {"RandomUniformLike", lower_uniform<type_like_input>, Halves::kept},
  };
}

}  // namespace hardtack::onnx
