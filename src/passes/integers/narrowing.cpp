#include "passes/integers/narrowing.h"

#include <cmath>

#include "eval/evaluate.h"
#include "passes/integers/conversions.h"

namespace hardtack::block_float {
namespace {

/// A scale that is a power of two wastes up to a bit. Up to this precision, that is too much.
constexpr int most_bits_with_steps = 8;
/// Mantissas are shifted to this many bits before they are divided by a step.
constexpr int stepped_bits = 20;
constexpr int reciprocal_bits = 40;

std::int64_t limit_of(int bits) { return (std::int64_t{1} << (bits - 1)) - 1; }

Narrow narrow_of(Builder& b, const Block& x, Value values, std::int64_t limit) {
  return {
      .values = b.cast(values, DType::i16), .limit = limit, .exponent = x.exponent, .unit = x.unit};
}

Value rounded_shift(Builder& b, Value x, Value count) {
  return shifted_right(b, b.add(x, shifted(b, power_of_two(b, count), -1)), count);
}

/// For mantissas of which the largest is known to be near the bound.
Narrow narrow_by_bound(Builder& b, Block x, int bits) {
  const std::int64_t limit = limit_of(bits);
  const int count = x.bits() - (bits - 1);
  x.unit = std::ldexp(x.unit, count);
  const Value rounded = rounded_shift(b, x.mantissas, integer(b, count));
  return narrow_of(b, x, clamped(b, rounded, -limit, limit), limit);
}

/// How far to shift right for a magnitude to have at most `bits` bits. Adds that to the exponent.
Value make_room(Builder& b, Block& x, Value magnitude, int bits) {
  const Value length = bit_length(b, magnitude);
  const Value count = b.max(plus(b, length, -bits), integer(b, 0));
  x.exponent = measured_exponent(b, b.add(x.exponent, count), length);
  return count;
}

Narrow narrow_by_shift(Builder& b, Block x, const Axes& axes, int bits) {
  // With p = bits - 1: if largest * (1 + 2^-p) < 2^(p + count), then largest / 2^count is less than
  // 2^p - 1/2, so it rounds to the limit at most.
  const Value largest = largest_mantissa(b, x, axes);
  const Value count = make_room(b, x, b.add(largest, shifted(b, largest, 1 - bits)), bits - 1);
  return narrow_of(b, x, rounded_shift(b, x.mantissas, count), limit_of(bits));
}

Narrow narrow_by_steps(Builder& b, Block x, const Axes& axes, int bits) {
  const std::int64_t limit = limit_of(bits);
  HT_ASSERT((1 << stepped_bits) / limit + 1 <= static_cast<std::int64_t>(largest_step));
  const Value largest = largest_mantissa(b, x, axes);
  const Value count = make_room(b, x, largest, stepped_bits);
  // Shifting rounds down, so a negative mantissa may be one further from 0 than the largest. Still
  // none is more than steps * limit.
  const Value steps = plus(b, b.div(shifted_right(b, largest, count), integer(b, limit)), 1);
  const Value reciprocal = b.div(integer(b, std::int64_t{1} << reciprocal_bits), steps);
  const Value scaled = b.mul(shifted_right(b, x.mantissas, count), reciprocal);
  Narrow result = narrow_of(b, x, rounded_shift(b, scaled, integer(b, reciprocal_bits)), limit);
  result.steps = steps;
  return result;
}

}  // namespace

Narrow narrow(Builder& b, const Block& x, const Axes& axes, int bits) {
  const bool is_normal = !x.factors && x.bound <= 2 * x.typical;
  Block shared = sharing_exponent(b, x, axes);
  if (shared.bound <= static_cast<double>(limit_of(bits))) {
    return narrow_of(b, shared, shared.mantissas,
                     std::max<std::int64_t>(std::llround(shared.bound), 1));
  }
  if (is_normal && bits > most_bits_with_steps) return narrow_by_bound(b, shared, bits);

  // Measuring shifts only to the right.
  const int growth = shared.bits() < wide_bits - 2 * bits ? wide_bits - shared.bits() : 0;
  shared = within_bits(b, in_units(b, shared, std::ldexp(shared.unit, -growth)), most_bits);
  return bits > most_bits_with_steps ? narrow_by_shift(b, shared, axes, bits)
                                     : narrow_by_steps(b, shared, axes, bits);
}

std::optional<Narrow> narrow_constant(Builder& b, Value x, const Axes& axes, int bits) {
  x = b.cast(x, DType::f32);
  const Tensor sizes =
      evaluate_constant(b.reduce(ScalarOp::max, b.apply(ScalarOp::abs, {x}), axes));
  if (!std::isfinite(largest_magnitude(sizes))) return std::nullopt;

  const auto limit = static_cast<double>(limit_of(bits));
  const Value largest = b.constant(sizes);
  const Value divisor = b.select(b.equal(largest, b.like(x, 0)), b.like(x, 1), largest);
  const Value values = b.apply(ScalarOp::round, {b.mul(b.div(x, divisor), b.like(x, limit))});
  return Narrow{.values = b.cast(values, DType::i16),
                .limit = limit_of(bits),
                .exponent = fixed_exponent(b, x.rank()),
                .unit = 1 / limit,
                .factors = b.cast(largest, DType::f64)};
}

}  // namespace hardtack::block_float
