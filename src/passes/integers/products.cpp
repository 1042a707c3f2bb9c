#include "passes/integers/products.h"

#include <algorithm>
#include <cmath>

#include "eval/evaluate.h"
#include "ops/composites.h"
#include "ops/permutation.h"
#include "ops/shapes.h"
#include "ops/subpixel_conv.h"
#include "passes/integers/arithmetic.h"
#include "passes/integers/conversions.h"
#include "passes/integers/movement.h"
#include "passes/integers/narrowing.h"
#include "passes/match.h"

namespace hardtack::block_float {
namespace {

// Sums of products, as i64.

/// `y` may lack its batch axes' sizes.
Value matmul_sums(Builder& b, const Narrow& x, const Narrow& y) {
  const auto multiply = [&](Value left, Value right) {
    return bounded_product(b, left, right, x.limit, y.limit, [](Builder& inner, Value l, Value r) {
      return inner.matmul(l, r, DType::i64);
    });
  };
  const Shape rows = sub_shape(x.values.shape(), 0, x.values.rank() - 1);
  const Shape matrix = {y.values.dim(-2), y.values.dim(-1)};
  if (element_count(y.values.shape()) != element_count(matrix)) {
    const Shape batch = sub_shape(rows, 0, x.values.rank() - 2);
    return multiply(x.values, b.broadcast_to(y.values, joined(batch, matrix)));
  }
  const Value sums =
      multiply(b.reshape(x.values, {element_count(rows), matrix[0]}), b.reshape(y.values, matrix));
  return b.reshape(sums, joined(rows, {matrix[1]}));
}

Value conv_sums(Builder& b, const Narrow& x, Narrow weights, const op::Conv& conv,
                const Shape& space) {
  const auto is_point = [](const Window& window) { return window == Window{}; };
  if (conv.groups == 1 && std::ranges::all_of(conv.windows, is_point) &&
      space == space_of(x.values.shape())) {
    const Value filters = b.reshape(weights.values, {weights.values.dim(0), weights.values.dim(1)});
    weights.values = b.transpose(filters, {1, 0});
    return matmul_sums(b, x, weights);
  }
  return bounded_product(b, x.values, weights.values, x.limit, weights.limit,
                         [&](Builder& inner, Value data, Value filters) {
                           return inner.conv(data, filters, conv.windows, conv.groups, space,
                                             DType::i64);
                         });
}

Value transposed_conv_sums(Builder& b, const Narrow& x, const Narrow& weights, const Node& node) {
  const auto convolve = [&](Value filters, const op::Conv& conv, const Shape& space) {
    return conv_sums(b, x, {.values = filters, .limit = weights.limit}, conv, space);
  };
  return subpixel_conv(b, x.values.shape(), weights.values, windows_of_conv_transpose(node), 1,
                       space_of(node.results[0].shape), convolve);
}

/// A constant matrix, less the batch axes that it is only broadcast along.
Value distinct_matrices(Builder& b, Value matrices) {
  Shape shape = without_broadcast(matrices).shape();
  std::copy(matrices.shape().end() - 2, matrices.shape().end(), shape.end() - 2);
  return b.broadcast_to(without_broadcast(matrices), shape);
}

// Products of floats.

/// What `sums` of `depth` products stand for. The scales of both operands broadcast to them.
Block scaled_sums(Builder& b, Value sums, const Narrow& x, const Narrow& y, const Dim& depth) {
  const auto terms = static_cast<double>(depth.value());
  const auto largest_term = static_cast<double>(x.limit * y.limit);
  Block result = checked({.mantissas = sums,
                          .exponent = b.add(x.exponent, y.exponent),
                          .bound = terms * largest_term,
                          .typical = std::sqrt(terms) * largest_term / 4});
  for (const Narrow* operand : {&x, &y}) {
    if (operand->steps) {
      result = within_bits(b, result, most_bits - std::ilogb(largest_step));
      result.mantissas = b.mul(result.mantissas, operand->steps);
      result.bound *= largest_step;
      result.typical *= largest_step / 2;
    }
  }
  for (const Narrow* operand : {&x, &y}) {
    result = scale(b, result, operand->unit);
    if (operand->factors) result = scale(b, result, operand->factors);
  }
  return checked(result);
}

/// Features in different units, such as an income and a ratio, have weights that make up for that.
/// So may the channels of a hidden layer. This moves the size of each feature's weights, which lie
/// along `axis`, to the feature, so that its bits go by what it adds to the result.
void balance_features(Builder& b, Block& x, Value& weights, int axis) {
  weights = b.cast(weights, DType::f32);
  Axes others = axis_range(0, weights.rank());
  others.erase(others.begin() + axis);
  const Tensor sizes =
      evaluate_constant(b.reduce(ScalarOp::max, b.apply(ScalarOp::abs, {weights}), others));
  std::vector<std::int64_t> exponents;
  std::vector<double> divisors;
  for (const float size : sizes.elements<float>()) {
    exponents.push_back(std::isnormal(size) ? std::ilogb(size) : exponent_of_zero);
    divisors.push_back(std::isnormal(size) ? std::ldexp(1.0, std::ilogb(size)) : 1);
  }
  // Weights of like size gain nothing, and features that shared an exponent cost more without it.
  const int widest_balanced_range = x.exponent_varies_along({x.rank() - 1}) ? 3 : 4;
  if (std::ranges::max(exponents) - std::ranges::min(exponents) <= widest_balanced_range) return;
  x.exponent =
      b.add(x.exponent, b.constant(Tensor::from_integers(DType::i64, {sizes.size()}, exponents)));
  weights = b.div(weights, b.constant(Tensor::from_doubles(DType::f32, sizes.extents(), divisors)));
}

std::optional<Block> times_weights(Builder& b, Block x, Value weights, int bits) {
  const int last = x.rank() - 1;
  weights = distinct_matrices(b, weights);
  balance_features(b, x, weights, last - 1);
  const std::optional<Narrow> right = narrow_constant(b, weights, {last - 1}, bits);
  if (!right) return std::nullopt;
  const Narrow left = narrow(b, x, {last}, bits);
  return scaled_sums(b, matmul_sums(b, left, *right), left, *right, x.shape()[last]);
}

std::optional<Block> matmul(Operands& operands, const Node& node) {
  Builder& b = operands.builder();
  const int bits = operands.bits();
  const Value x = node.operands[0];
  const Value y = node.operands[1];
  const int last = x.rank() - 1;
  if (operands.is_constant(y)) return times_weights(b, operands.block(x), operands.plain(y), bits);
  if (operands.is_constant(x)) {
    // Only a second operand is packed in advance.
    Axes swap = identity_permutation(x.rank());
    std::swap(swap[last - 1], swap[last]);
    const std::optional<Block> product = times_weights(b, transpose(b, operands.block(y), swap),
                                                       b.transpose(operands.plain(x), swap), bits);
    return product ? std::optional(transpose(b, *product, swap)) : std::nullopt;
  }
  // With a scale for each column too, every element of the result would have its own.
  const Narrow left = narrow(b, operands.block(x), {last}, bits);
  const Narrow right = narrow(b, operands.block(y), {last - 1, last}, bits);
  return scaled_sums(b, matmul_sums(b, left, right), left, right, x.dim(last));
}

std::optional<Block> convolution(Operands& operands, const Node& node) {
  Builder& b = operands.builder();
  const int bits = operands.bits();
  const auto* conv = node.as<op::Conv>();
  const Value weights = node.operands[1];
  const int rank = weights.rank();
  const int filter_axis = conv ? 0 : 1;
  Axes within_filter = axis_range(0, rank);
  within_filter.erase(within_filter.begin() + filter_axis);

  Block data = operands.block(node.operands[0]);
  std::optional<Narrow> filters;
  if (operands.is_constant(weights)) {
    Value constants = operands.plain(weights);
    if (!conv || conv->groups == 1) balance_features(b, data, constants, 1 - filter_axis);
    filters = narrow_constant(b, constants, within_filter, bits);
  } else {
    filters = narrow(b, operands.block(weights), within_filter, bits);
  }
  if (!filters) return std::nullopt;
  // Channels that never meet each keep a scale of their own.
  const bool is_depthwise = conv && weights.dim(1) == 1 && weights.dim(0) == conv->groups;
  const Narrow x = narrow(b, data, axis_range(1, is_depthwise ? rank - 1 : rank), bits);
  const Value sums = conv ? conv_sums(b, x, *filters, *conv, space_of(node.results[0].shape))
                          : transposed_conv_sums(b, x, *filters, node);
  for (Value* part : {&filters->exponent, &filters->factors, &filters->steps}) {
    if (*part) *part = b.move_axis(*part, filter_axis, rank - 1);
  }
  const Dim depth = floor_div(element_count(weights.shape()), weights.dim(filter_axis));
  return scaled_sums(b, sums, x, *filters, depth);
}

// Products of integers.

/// A bound on the magnitude of bytes, and of bytes less their zero point.
std::optional<std::int64_t> limit_of_bytes(Value x) {
  if (x.dtype() == DType::u8) return 255;
  if (x.dtype() == DType::i8) return 128;
  if (x.dtype() != DType::i32) return std::nullopt;
  if (is_view(*x.node) || x.as<op::Cast>()) return limit_of_bytes(x.operand(0));
  if (const auto* constant = x.as<op::Constant>()) {
    const double largest = largest_magnitude(constant->value);
    return largest <= 255 ? std::optional<std::int64_t>(255) : std::nullopt;
  }
  if (!is_result_of(x, ScalarOp::sub)) return std::nullopt;
  const auto left = limit_of_bytes(x.operand(0));
  const auto right = limit_of_bytes(x.operand(1));
  return left && right && *left + *right <= 510 ? std::optional(*left + *right) : std::nullopt;
}

}  // namespace

bool is_product(const Node& node) {
  return is_composite(node, composite_name::conv_transpose) || node.as<op::MatMul>() ||
         node.as<op::Conv>();
}

std::optional<Block> product_of_floats(Operands& operands, const Node& product) {
  return product.as<op::MatMul>() ? matmul(operands, product) : convolution(operands, product);
}

Value product_of_integers(Operands& operands, const Node& product) {
  Builder& b = operands.builder();
  const auto x_limit = limit_of_bytes(product.operands[0]);
  const auto y_limit = limit_of_bytes(product.operands[1]);
  if (!x_limit || !y_limit || product.as<op::Composite>()) return {};

  const auto* conv = product.as<op::Conv>();
  const Value second = operands.plain(product.operands[1]);
  const Narrow x{b.cast(operands.plain(product.operands[0]), DType::i16), *x_limit};
  const Narrow y{b.cast(conv ? second : distinct_matrices(b, second), DType::i16), *y_limit};
  return b.cast(
      conv ? conv_sums(b, x, y, *conv, space_of(product.results[0].shape)) : matmul_sums(b, x, y),
      product.results[0].dtype);
}

}  // namespace hardtack::block_float
