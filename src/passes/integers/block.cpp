#include "passes/integers/block.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace hardtack::block_float {
namespace {

/// A constant multiplies as an integer of this many bits, if there is room.
constexpr int multiplier_bits = 24;
/// How many times the typical mantissa a bound may be, before tightened() measures the mantissas.
constexpr double most_slack = 0x1p14;

bool is_power_of_two(double x) { return std::ldexp(1.0, std::ilogb(x)) == x; }

int ceil_log2(double x) { return std::ilogb(x) + (is_power_of_two(x) ? 0 : 1); }

Block shifted(Builder& b, Block x, int count) {
  x.mantissas = block_float::shifted(b, x.mantissas, count);
  x.bound = std::ceil(std::ldexp(x.bound, count));
  x.typical = std::ldexp(x.typical, count);
  return x;
}

/// The power of two in which the mantissas would have about wide_bits.
double wide_unit(const Block& x) {
  return x.is_zero() ? 1 : std::ldexp(1.0, ceil_log2(x.bound * x.unit) - wide_bits);
}

}  // namespace

int Block::bits() const { return is_zero() ? 0 : ceil_log2(bound); }

bool Block::exponent_varies_along(const Axes& axes) const {
  return std::ranges::any_of(axes, [this](int axis) { return exponent.dim(axis) != 1; });
}

Block checked(Block x) {
  HT_ASSERT(x.bound <= std::ldexp(1.0, most_bits + 1));
  HT_ASSERT(x.mantissas.dtype() == DType::i64 && x.exponent.rank() == x.rank());
  return x;
}

Value integer(Builder& b, std::int64_t value) {
  return b.constant(Tensor::from_integers(DType::i64, {}, std::array{value}));
}

Value plus(Builder& b, Value x, std::int64_t amount) { return b.add(x, integer(b, amount)); }

Value masked(Builder& b, Value x, std::int64_t mask) {
  return b.apply(ScalarOp::bit_and, {x, integer(b, mask)});
}

Value clamped(Builder& b, Value x, std::int64_t low, std::int64_t high) {
  return b.min(b.max(x, integer(b, low)), integer(b, high));
}

Value shifted(Builder& b, Value x, int count) {
  if (count > 0) return b.apply(ScalarOp::shift_left, {x, integer(b, count)});
  return shifted_right(b, x, integer(b, std::min(-count, 63)));
}

Value shifted_right(Builder& b, Value x, Value count) {
  return known_splat(count) == 0.0 ? x : b.apply(ScalarOp::shift_right, {x, count});
}

Value power_of_two(Builder& b, Value exponent) {
  return b.apply(ScalarOp::shift_left, {integer(b, 1), exponent});
}

Value fixed_exponent(Builder& b, int rank, std::int64_t exponent) {
  return b.constant(Tensor::from_integers(DType::i64, Extents(rank, 1), std::array{exponent}));
}

Block in_units(Builder& b, const Block& x, double unit) {
  const double ratio = x.unit / unit;
  Block result = x;
  result.unit = unit;
  result.factors = {};
  if (x.is_zero()) return result;
  if (!x.factors && is_power_of_two(ratio)) return checked(shifted(b, result, std::ilogb(ratio)));

  // The result's bits are divided between the mantissas and the multiplier.
  const int wanted = std::clamp(ceil_log2(x.bound * ratio) / 2, 0, multiplier_bits);
  const int dropped = std::clamp(wanted - std::ilogb(ratio), 0, 63);
  const double largest = std::ldexp(ratio, dropped);
  Value multipliers = b.scalar(DType::f64, largest);
  if (x.factors) multipliers = b.mul(x.factors, multipliers);
  multipliers = b.cast(b.apply(ScalarOp::round, {multipliers}), DType::i64);

  result = shifted(b, result, -dropped);
  result.mantissas = b.mul(result.mantissas, multipliers);
  result.bound *= std::ceil(largest);
  result.typical *= x.factors ? largest / 2 : largest;
  result.is_nonnegative = x.is_nonnegative && !x.factors;
  return checked(result);
}

Block without_factors(Builder& b, const Block& x) {
  return x.factors ? in_units(b, x, wide_unit(x)) : x;
}

Block within_bits(Builder& b, const Block& x, int bits) {
  const Block plain = without_factors(b, x);
  return in_units(b, plain, std::ldexp(plain.unit, std::max(plain.bits() - bits, 0)));
}

Block in_whole_units(Builder& b, const Block& x) {
  Block result = x.factors || !is_power_of_two(x.unit) ? in_units(b, x, wide_unit(x)) : x;
  result.exponent = plus(b, result.exponent, std::ilogb(result.unit));
  result.unit = 1;
  return result;
}

Block widened(Builder& b, const Block& x) {
  if (x.is_zero()) {
    return {.mantissas = x.mantissas, .exponent = fixed_exponent(b, x.rank(), exponent_of_zero)};
  }
  const bool is_wide = std::abs(x.bits() - wide_bits) <= 1;
  return in_whole_units(b, is_wide ? x : in_units(b, x, wide_unit(x)));
}

Block sharing_exponent(Builder& b, const Block& x, const Axes& axes) {
  if (!x.exponent_varies_along(axes)) return without_factors(b, x);
  Block result = without_factors(b, x);
  if (result.bits() < wide_bits) {
    result = in_units(b, result, std::ldexp(result.unit, result.bits() - wide_bits));
  }
  result.exponent = b.reduce(ScalarOp::max, x.exponent, axes);
  result.mantissas = shifted_right(b, result.mantissas, b.sub(result.exponent, x.exponent));
  result.typical /= 2;
  return result;
}

Block with_true_zeros(Builder& b, const Block& x) {
  Block result = without_factors(b, x);
  const Value is_zero = b.equal(result.mantissas, integer(b, 0));
  result.exponent = b.select(is_zero, integer(b, exponent_of_zero), result.exponent);
  return result;
}

Value largest_mantissa(Builder& b, const Block& x, const Axes& axes) {
  HT_ASSERT(!x.factors);
  const Value sizes = x.is_nonnegative ? x.mantissas : b.apply(ScalarOp::abs, {x.mantissas});
  return b.reduce(ScalarOp::max, sizes, axes);
}

Value bit_length(Builder& b, Value magnitude) {
  // A conversion to float counts the bits, and a program has that code already, for its outputs.
  const Value word = b.cast(b.bitcast(b.cast(magnitude, DType::f32), DType::u32), DType::i64);
  return plus(b, shifted(b, word, -23), -126);
}

Value measured_exponent(Builder& b, Value exponent, Value length) {
  return b.select(b.less(length, integer(b, 0)), integer(b, exponent_of_zero),
                  clamped(b, exponent, exponent_of_zero, 2 * exponent_of_infinity));
}

Block tightened(Builder& b, const Block& x) {
  if (x.bound <= x.typical * most_slack) return x;
  // The first axis is usually the batch, whose samples must not spoil each other.
  Axes axes;
  for (int axis = x.rank() > 1 ? 1 : 0; axis < x.rank(); ++axis) {
    if (x.exponent.dim(axis) == 1) axes.push_back(axis);
  }
  Block result = within_bits(b, x, wide_bits);
  const Value length = bit_length(b, largest_mantissa(b, result, axes));
  const Value room = b.sub(integer(b, wide_bits + 1), length);
  result.mantissas = b.mul(result.mantissas, power_of_two(b, room));
  result.exponent = measured_exponent(b, b.sub(result.exponent, room), length);
  result.bound = std::ldexp(1.0, wide_bits + 1);
  result.typical = result.bound / 4;
  return checked(result);
}

}  // namespace hardtack::block_float
