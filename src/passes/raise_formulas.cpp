#include "passes/raise_formulas.h"

#include <array>
#include <cmath>
#include <numbers>

#include "ops/composites.h"
#include "passes/match.h"

namespace hardtack {
namespace {

/// Whether a model's constant is `exact`, but for having been rounded to its type a few times.
bool is_rounded(double found, double exact, DType dtype) {
  const double tolerance = dtype == DType::f64 ? 1e-15 : 3e-7;
  return std::abs(found - exact) <= tolerance * std::abs(exact);
}

/// exp(x - max(x)) / sum(exp(x - max(x))).
Value raise_softmax(Rewriter& r, const Node& root) {
  Match m(r, root);
  Axes axes;
  const auto [weights, total] = m.binary(root.result(), ScalarOp::div);
  if (!weights || m.reduction(m.through_broadcast(total), ScalarOp::add, axes) != weights)
    return {};
  const auto [x, peak] = m.binary(m.unary(weights, ScalarOp::exp), ScalarOp::sub);
  if (!x || m.reduction(m.through_broadcast(peak), ScalarOp::max, axes) != x) return {};
  return m.commit() ? softmax(r.builder(), r[x], axes) : Value{};
}

/// Whether every element of a float tensor is `count`.
bool is_count(Value value, const Dim& count) {
  if (count.is_constant()) return known_splat(value) == static_cast<double>(count.value());
  value = without_broadcast(value);
  if (value.as<op::Reshape>()) value = value.operand(0);
  return value.as<op::Cast>() && known_integers(value.operand(0)) == std::vector{count};
}

/// What `value` is the mean of.
Value averaged(Match& m, Value value, Axes& axes) {
  const bool divides = is_result_of(value, ScalarOp::div);
  const auto [sum, weight] = m.binary(value, divides ? ScalarOp::div : ScalarOp::mul);
  const Value x = m.reduction(sum, ScalarOp::add, axes);
  if (!x) return {};
  Dim count = 1;
  for (const int axis : axes) count *= x.dim(axis);
  if (divides) return is_count(weight, count) ? x : Value{};
  const std::optional<double> factor = known_splat(weight);
  const bool is_mean = factor && count.is_constant() &&
                       is_rounded(*factor * static_cast<double>(count.value()), 1, x.dtype());
  return is_mean ? x : Value{};
}

/// The two sides of a / b, which may be spelled a * (1 / b). The divisor is not broadcast.
std::pair<Value, Value> as_quotient(Match& m, Value value) {
  if (!is_result_of(value, ScalarOp::mul)) {
    const auto [dividend, divisor] = m.binary(value, ScalarOp::div);
    return {dividend, m.through_broadcast(divisor)};
  }
  for (const int side : {1, 0}) {
    const Value reciprocal = without_broadcast(value.operand(side));
    if (!is_result_of(reciprocal, ScalarOp::div) || known_splat(reciprocal.operand(0)) != 1.0) {
      continue;
    }
    m.take(m.through_broadcast(value.operand(side)));
    return {value.operand(1 - side), reciprocal.operand(1)};
  }
  return {};
}

/// (x - mean(x)) / sqrt(mean((x - mean(x))^2) + epsilon).
Value raise_normalize(Rewriter& r, const Node& root) {
  Match m(r, root);
  Axes axes;
  const auto [centred, deviation] = as_quotient(m, root.result());
  const auto [x, mean] = m.binary(centred, ScalarOp::sub);
  if (!x || averaged(m, m.through_broadcast(mean), axes) != x) return {};
  const auto [variance, epsilon] = m.plus_constant(m.unary(deviation, ScalarOp::sqrt));
  const auto [left, right] = m.binary(averaged(m, variance, axes), ScalarOp::mul);
  if (left != centred || right != centred) return {};
  return m.commit() ? normalize(r.builder(), r[x], axes, epsilon) : Value{};
}

/// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

std::optional<Cubic> multiply(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

/// Multiplies out `value` as a polynomial in `x`, since exporters factor it in many ways.
std::optional<Cubic> expand(Match& m, Value value, Value x, int depth = 6) {
  if (value == x) return Cubic{0, 1};
  if (const auto constant = known_splat(value)) return Cubic{*constant};
  const auto* elementwise = value.as<op::Elementwise>();
  if (!elementwise || arity(elementwise->function) != 2 || depth == 0) return std::nullopt;
  m.take(value);
  const std::optional<Cubic> left = expand(m, value.operand(0), x, depth - 1);
  const std::optional<Cubic> right = left ? expand(m, value.operand(1), x, depth - 1) : left;
  if (!left || !right) return std::nullopt;

  const Cubic& a = *left;
  const Cubic& b = *right;
  switch (elementwise->function) {
    case ScalarOp::add: return Cubic{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]};
    case ScalarOp::mul: return multiply(a, b);
    case ScalarOp::div: return b == Cubic{b[0]} ? multiply(a, {1 / b[0]}) : std::nullopt;
    case ScalarOp::pow:
      if (a != Cubic{0, 1} || b != Cubic{3}) return std::nullopt;
      return Cubic{0, 0, 0, 1};
    default: return std::nullopt;
  }
}

/// x * gate, where the gate is 1 + erf(x / sqrt(2)) or its approximation by tanh.
Value raise_gated(Rewriter& r, Match m, Value x, Value gate) {
  const auto [curve, one] = m.plus_constant(gate);
  const bool is_tanh = is_result_of(curve, ScalarOp::tanh);
  const Value argument = m.unary(curve, is_tanh ? ScalarOp::tanh : ScalarOp::erf);
  if (!argument || one != 1) return {};

  const double slope = is_tanh ? std::sqrt(2 / std::numbers::pi) : 1 / std::numbers::sqrt2;
  const Cubic expected{0, slope, 0, is_tanh ? 0.044715 * slope : 0};
  const std::optional<Cubic> found = expand(m, argument, x);
  if (!found) return {};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!is_rounded((*found)[i], expected[i], x.dtype())) return {};
  }
  return m.commit() ? gelu(r.builder(), r[x], is_tanh) : Value{};
}

/// 0.5 * x * gate, with the half anywhere.
Value raise_gelu(Rewriter& r, const Node& root) {
  Match m(r, root);
  Scaled product{root.result()};
  if (const auto scaling = as_scaling(root.result())) product = *scaling;
  const auto [left, right] = m.binary(product.value, ScalarOp::mul);
  if (!left) return {};
  const Scaled a = m.scaled(left);
  const Scaled b = m.scaled(right);
  if (product.factor * a.factor * b.factor != 0.5) return {};
  if (a.value.shape() != left.shape() || b.value.shape() != left.shape()) return {};
  const Value raised = raise_gated(r, m, a.value, b.value);
  return raised ? raised : raise_gated(r, m, b.value, a.value);
}

}  // namespace

Graph raise_formulas(const Graph& graph) {
  return rewrite_values(graph, [](Rewriter& r, const Node& node) {
    if (!node.as<op::Elementwise>() || !is_float(node.results[0].dtype)) return Value{};
    for (const auto raise : {raise_softmax, raise_normalize, raise_gelu}) {
      if (const Value raised = raise(r, node)) return raised;
    }
    return Value{};
  });
}

}  // namespace hardtack
