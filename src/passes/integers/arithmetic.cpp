#include "passes/integers/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "eval/evaluate.h"
#include "passes/integers/conversions.h"

namespace hardtack::block_float {
namespace {

/// Blocks whose bounds are further apart than this do not share a unit.
constexpr double widest_common_range = 0x1p16;
/// Factors further apart than this go into the exponent, or the small ones would lose their bits.
constexpr double widest_factor_range = 0x1p12;
/// Beyond this, a unit goes into the exponent, long before a double could overflow.
constexpr int most_unit_bits = 256;
constexpr int clipped_bits = 40;

double reach(const Block& x) { return x.bound * x.unit; }

struct Pair {
  Block x;
  Block y;
};

/// With one exponent and unit, and with room for their sum.
Pair aligned(Builder& b, const Block& x, const Block& y) {
  if (const auto common = in_common_units(b, {x, y})) return {(*common)[0], (*common)[1]};
  Pair pair{widened(b, x), widened(b, y)};
  const Value exponent = b.max(pair.x.exponent, pair.y.exponent);
  // Either may be shifted away, and then the other's mantissas are all that is left.
  const double typical = std::min(pair.x.typical, pair.y.typical);
  for (Block* each : {&pair.x, &pair.y}) {
    each->mantissas = shifted_right(b, each->mantissas, b.sub(exponent, each->exponent));
    each->exponent = exponent;
    each->typical = typical;
  }
  return pair;
}

Block with_unit(Builder& b, Block x, double unit) {
  const int excess = std::abs(std::ilogb(unit)) > most_unit_bits ? std::ilogb(unit) : 0;
  x.unit = std::ldexp(unit, -excess);
  x.exponent = plus(b, x.exponent, excess);
  return x;
}

double smallest_nonzero_magnitude(const Tensor& tensor) {
  double smallest = HUGE_VAL;
  for (const double element : tensor.elements<double>()) {
    if (element != 0) smallest = std::min(smallest, std::abs(element));
  }
  return smallest;
}

/// Multiplies by the powers of two in `factors` through the exponent.
Block with_distant_factors(Builder& b, Block x, const Tensor& factors) {
  std::vector<double> fractions;
  std::vector<std::int64_t> exponents;
  for (const double factor : factors.elements<double>()) {
    int exponent = 0;
    fractions.push_back(std::frexp(factor, &exponent));
    exponents.push_back(factor == 0 ? exponent_of_zero : exponent);
  }
  x.factors = b.constant(Tensor::from_doubles(DType::f64, factors.extents(), fractions));
  x.exponent = b.add(x.exponent,
                     b.constant(Tensor::from_integers(DType::i64, factors.extents(), exponents)));
  return x;
}

/// Ready for up to `count` mantissas along `axes` to be combined.
Block ready_to_combine(Builder& b, ScalarOp combine, const Block& x, const Axes& axes,
                       std::int64_t count) {
  if (combine != ScalarOp::add) {
    HT_ASSERT(!x.exponent_varies_along(axes));
    return without_factors(b, x);
  }
  const auto terms = static_cast<double>(count);
  const int room = static_cast<int>(std::ceil(std::log2(terms)));
  Block result = within_bits(b, sharing_exponent(b, x, axes), most_bits - room);
  result.bound *= terms;
  result.typical *= std::sqrt(terms);
  return checked(result);
}

}  // namespace

std::optional<std::vector<Block>> in_common_units(Builder& b, const std::vector<Block>& blocks) {
  const Block& largest = *std::ranges::max_element(blocks, {}, reach);
  bool is_ready = true;
  for (const Block& x : blocks) {
    if (x.is_zero()) continue;
    if (x.exponent != largest.exponent || reach(x) * widest_common_range < reach(largest)) {
      return std::nullopt;
    }
    is_ready = is_ready && x.unit == largest.unit && !x.factors;
  }
  // The largest keeps its unit if the others need no more bits than it has.
  const bool has_enough = is_ready || (!largest.factors && largest.bits() >= wide_bits - 2);
  const int bits = has_enough ? std::min(largest.bits(), most_bits - 1) : wide_bits;
  const double unit = std::ldexp(largest.unit, largest.bits() - bits);

  std::vector<Block> common;
  for (const Block& x : blocks) {
    common.push_back(in_units(b, x, unit));
    common.back().exponent = largest.exponent;
  }
  return common;
}

Block holding_any_of(const std::vector<Block>& blocks, Value mantissas) {
  Block result = blocks.front();
  result.mantissas = mantissas;
  for (const Block& x : blocks) {
    HT_ASSERT(x.unit == result.unit && !x.factors);
    result.bound = std::max(result.bound, x.bound);
    result.typical = std::max(result.typical, x.typical);
    result.is_nonnegative = result.is_nonnegative && (x.is_nonnegative || x.is_zero());
  }
  result.typical /= 2;
  return result;
}

Block negate(Builder& b, const Block& x) {
  Block result = x;
  result.mantissas = b.apply(ScalarOp::neg, {x.mantissas});
  result.is_nonnegative = false;
  return result;
}

Block absolute(Builder& b, const Block& x) {
  Block result = without_factors(b, x);
  result.mantissas = b.apply(ScalarOp::abs, {result.mantissas});
  result.is_nonnegative = true;
  return result;
}

Block add(Builder& b, ScalarOp function, const Block& x, const Block& y) {
  const Pair terms = aligned(b, x, y);
  Block sum = terms.x;
  sum.mantissas = b.apply(function, {terms.x.mantissas, terms.y.mantissas});
  sum.bound += terms.y.bound;
  sum.typical = std::min(std::max(terms.x.typical, terms.y.typical), sum.bound / 4);
  sum.is_nonnegative &= function == ScalarOp::add && terms.y.is_nonnegative;
  return checked(sum);
}

Block multiply(Builder& b, const Block& x, const Block& y) {
  Block left = without_factors(b, x);
  Block right = without_factors(b, y);
  // Each may have half of the bits, and what the other does not need.
  const auto share = [](const Block& other) {
    return most_bits - 1 - std::min(other.bits(), most_bits / 2);
  };
  const int left_bits = share(right);
  right = within_bits(b, right, share(left));
  left = within_bits(b, left, left_bits);
  const Block product{.mantissas = b.mul(left.mantissas, right.mantissas),
                      .exponent = b.add(left.exponent, right.exponent),
                      .bound = left.bound * right.bound,
                      .typical = left.typical * right.typical / 2,
                      .is_nonnegative = left.mantissas == right.mantissas ||
                                        (left.is_nonnegative && right.is_nonnegative)};
  return checked(with_unit(b, product, left.unit * right.unit));
}

Block scale(Builder& b, const Block& x, double factor) {
  if (factor == 0) {
    return {.mantissas = b.full(DType::i64, x.shape(), 0), .exponent = fixed_exponent(b, x.rank())};
  }
  return with_unit(b, factor < 0 ? negate(b, x) : x, x.unit * std::abs(factor));
}

Block scale(Builder& b, const Block& x, Value factors) {
  if (const std::optional<double> factor = known_splat(factors)) return scale(b, x, *factor);
  const Tensor all = evaluate_constant(x.factors ? b.mul(x.factors, factors) : factors);
  const double largest = largest_magnitude(all);
  if (largest == 0) return scale(b, x, 0.0);
  if (largest > smallest_nonzero_magnitude(all) * widest_factor_range) {
    return with_distant_factors(b, x, all);
  }
  Block result = x;
  result.factors = b.div(b.constant(all), b.scalar(DType::f64, largest));
  return with_unit(b, result, x.unit * largest);
}

Value compare(Builder& b, ScalarOp comparison, const Block& x, const Block& y) {
  const Pair sides = aligned(b, without_factors(b, x), without_factors(b, y));
  return b.apply(comparison, {sides.x.mantissas, sides.y.mantissas});
}

Block select(Builder& b, Value condition, const Block& x, const Block& y) {
  if (const auto common = in_common_units(b, {x, y})) {
    return holding_any_of(*common,
                          b.select(condition, (*common)[0].mantissas, (*common)[1].mantissas));
  }
  const Block first = widened(b, x);
  const Block second = widened(b, y);
  Block result =
      holding_any_of({first, second}, b.select(condition, first.mantissas, second.mantissas));
  result.exponent = b.select(condition, first.exponent, second.exponent);
  result.typical = std::min({result.typical, first.typical, second.typical});
  return result;
}

Block extreme(Builder& b, ScalarOp function, const Block& x, const Block& y) {
  const Pair both = aligned(b, x, y);
  Block result =
      holding_any_of({both.x, both.y}, b.apply(function, {both.x.mantissas, both.y.mantissas}));
  if (function == ScalarOp::max) {
    result.is_nonnegative = both.x.is_nonnegative || both.y.is_nonnegative;
  }
  return result;
}

Block clip(Builder& b, const Block& x, double low, double high) {
  const int whole_bits = std::ilogb(std::max(-low, high)) + 1;
  const int fraction_bits = clipped_bits - whole_bits;
  const auto fixed = [&](double end) { return std::llround(std::ldexp(end, fraction_bits)); };
  return {.mantissas =
              clamped(b, to_fixed_point(b, x, whole_bits, fraction_bits), fixed(low), fixed(high)),
          .exponent = fixed_exponent(b, x.rank()),
          .unit = std::ldexp(1.0, -fraction_bits),
          .bound = std::ldexp(1.0, clipped_bits),
          .typical = std::ldexp(1.0, clipped_bits - 3),
          .is_nonnegative = low >= 0};
}

Block reduce(Builder& b, ScalarOp combine, const Block& x, const Axes& axes) {
  std::int64_t count = 1;
  for (const int axis : axes) count *= x.shape()[axis].value();
  Block result = ready_to_combine(b, combine, x, axes, count);
  result.mantissas = b.reduce(combine, result.mantissas, axes);
  return result;
}

Axes pooled_axes(const Node& pool) {
  const std::vector<Window>& windows = pool.as<op::WindowReduce>()->windows;
  Axes axes;
  for (int axis = 0; axis < std::ssize(windows); ++axis) {
    if (windows[axis] != Window{} || pool.result().dim(axis) != pool.operands[0].dim(axis)) {
      axes.push_back(axis);
    }
  }
  return axes;
}

Block pool(Builder& b, const Node& pool, const Block& x) {
  const auto& [combine, windows] = *pool.as<op::WindowReduce>();
  std::int64_t count = 1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    count *= std::min(windows[axis].size, x.shape()[axis].value());
  }
  Block result = ready_to_combine(b, combine, x, pooled_axes(pool), count);
  result.mantissas = b.window_reduce(combine, result.mantissas, windows, pool.results[0].shape);
  return result;
}

}  // namespace hardtack::block_float
