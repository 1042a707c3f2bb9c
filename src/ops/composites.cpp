#include "ops/composites.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/shapes.h"

namespace hardtack {
namespace {

using Attributes = std::map<std::string, op::Attribute>;

/// A composite of floats. The 16-bit types are cast outside of it, so that it rounds only once.
Value float_composite(Builder& b, std::string_view name, Attributes attributes, Values operands,
                      const std::function<Value(Builder&, const Values&)>& formula) {
  const DType dtype = operands[0].dtype();
  if (!is_float(dtype)) throw UserError("{} is not defined for {}", name, dtype);
  for (Value& operand : operands) {
    if (is_storage_only(operand.dtype())) operand = b.cast(operand, DType::f32);
  }
  const auto body = [&](Builder& inner, const Values& x) { return Values{formula(inner, x)}; };
  return b.cast(b.composite(std::string(name), std::move(attributes), operands, body)[0], dtype);
}

std::vector<std::int64_t> rising(const Axes& axes) {
  std::vector<std::int64_t> sorted(axes.begin(), axes.end());
  std::ranges::sort(sorted);
  return sorted;
}

Value mean(Builder& b, Value x, const Axes& axes) {
  const Value sum = b.reduce(ScalarOp::add, x, axes);
  Dim count = 1;
  for (const int axis : axes) count *= x.dim(axis);
  return b.div(sum, b.cast(b.symbolic(count), x.dtype()));
}

Value gelu_formula(Builder& b, Value x, bool tanh_approximation) {
  Value curve;
  if (tanh_approximation) {
    const Value cubic = b.add(x, b.mul(b.like(x, 0.044715), b.mul(b.mul(x, x), x)));
    curve = b.apply(ScalarOp::tanh, {b.mul(cubic, b.like(x, std::sqrt(2 / std::numbers::pi)))});
  } else {
    curve = b.apply(ScalarOp::erf, {b.mul(x, b.like(x, 1 / std::numbers::sqrt2))});
  }
  const Value half = b.mul(x, b.like(x, 0.5));
  return b.mul(half, b.add(curve, b.like(x, 1)));
}

Shape matrices(Shape batch, const Dim& rows, const Dim& columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

/// The attributes and the type of a MatMul or a Conv, as numbers.
std::vector<std::int64_t> describe_product(Value product) {
  std::vector<std::int64_t> numbers = to_extents(product.shape());
  numbers.push_back(static_cast<std::int64_t>(product.dtype()));
  if (const auto* conv = product.as<op::Conv>()) {
    numbers.push_back(conv->groups);
    for (const Window& window : conv->windows) {
      numbers.insert(numbers.end(), {window.stride, window.dilation, window.padding.value()});
    }
  }
  return numbers;
}

}  // namespace

Value softmax(Builder& b, Value x, const Axes& axes) {
  const auto formula = [&](Builder& inner, const Values& in) {
    // Shifting by the maximum keeps exp() finite.
    const Value shifted = inner.sub(in[0], inner.reduce(ScalarOp::max, in[0], axes));
    const Value weights = inner.apply(ScalarOp::exp, {shifted});
    return inner.div(weights, inner.reduce(ScalarOp::add, weights, axes));
  };
  return float_composite(b, composite_name::softmax, {{"axes", rising(axes)}}, {x}, formula);
}

Value normalize(Builder& b, Value x, const Axes& axes, double epsilon) {
  const auto formula = [&](Builder& inner, const Values& in) {
    const Value centred = inner.sub(in[0], mean(inner, in[0], axes));
    const Value variance = mean(inner, inner.mul(centred, centred), axes);
    const Value padded = inner.add(variance, inner.like(variance, epsilon));
    return inner.div(centred, inner.apply(ScalarOp::sqrt, {padded}));
  };
  return float_composite(b, composite_name::normalize,
                         {{"axes", rising(axes)}, {"epsilon", epsilon}}, {x}, formula);
}

Value gelu(Builder& b, Value x, bool tanh_approximation) {
  const auto formula = [&](Builder& inner, const Values& in) {
    return gelu_formula(inner, in[0], tanh_approximation);
  };
  return float_composite(b, composite_name::gelu, {{"tanh", std::int64_t{tanh_approximation}}}, {x},
                         formula);
}

Value attention(Builder& b, Value q, Value k, Value v, Value bias, double scale) {
  if (q.rank() < 2 || k.rank() < 2 || v.rank() < 2) {
    throw UserError("queries, keys and values must be matrices, but are {}, {} and {}", q.shape(),
                    k.shape(), v.shape());
  }
  const Dim& queries = q.dim(-2);
  const Dim keys = k.dim(-2);
  const Dim& depth = q.dim(-1);
  const Dim width = v.dim(-1);
  k = b.expect_shape(k, matrices(batch_of(k.shape()), keys, depth),
                     "queries and keys differ in depth");
  v = b.expect_shape(v, matrices(batch_of(v.shape()), keys, width),
                     "keys and values differ in number");

  Shape batch = batch_of(q.shape());
  for (const Value operand : {k, v, bias}) {
    if (operand) batch = b.broadcast_shapes(batch, batch_of(operand.shape()));
  }
  Values operands{b.broadcast_to(q, matrices(batch, queries, depth)),
                  b.broadcast_to(k, matrices(batch, keys, depth)),
                  b.broadcast_to(v, matrices(batch, keys, width))};
  if (bias) operands.push_back(b.broadcast_to(bias, matrices(batch, queries, keys)));

  const int last = static_cast<int>(batch.size()) + 1;
  const auto formula = [&](Builder& inner, const Values& in) {
    Value scores = inner.matmul(in[0], inner.move_axis(in[1], last, last - 1));
    scores = inner.mul(scores, inner.like(scores, scale));
    if (bias) scores = inner.add(scores, in[3]);
    return inner.matmul(softmax(inner, scores, {last}), in[2]);
  };
  return float_composite(b, composite_name::attention, {{"scale", scale}}, std::move(operands),
                         formula);
}

Value bounded_product(Builder& b, Value x, Value y, std::int64_t x_limit, std::int64_t y_limit,
                      const std::function<Value(Builder&, Value x, Value y)>& product) {
  HT_ASSERT(x.dtype() == DType::i16 && y.dtype() == DType::i16);
  Builder trial;
  const Value trial_x = trial.input(x.type());
  const Value sums = product(trial, trial_x, trial.input(y.type()));
  HT_ASSERT(sums.as<op::MatMul>() || sums.as<op::Conv>());

  const auto body = [&](Builder& inner, const Values& in) {
    return Values{product(inner, in[0], in[1])};
  };
  return b.composite(
      std::string(composite_name::bounded_product),
      {{"x_limit", x_limit}, {"y_limit", y_limit}, {"product", describe_product(sums)}}, {x, y},
      body)[0];
}

}  // namespace hardtack
