// Block floating point: a float tensor as integers that share exponents.
//
// Everything that makes a Block also works out a bound on its mantissas, from the bounds of its
// operands alone, and checked() asserts that the bound fits. That is the proof that nothing
// overflows. docs/solana-arithmetic.md has the whole scheme.
#pragma once

#include <cstdint>

#include "ops/builder.h"

namespace hardtack::block_float {

/// Stands for mantissas * factors * unit * 2^exponent.
struct Block {
  Value mantissas;  ///< i64
  /// i64, usually computed during the run. Each axis is that of the mantissas or 1, so there may be
  /// one for the tensor, for each row, or for each element.
  Value exponent;
  double unit = 1;  ///< Positive.
  /// If there are any, f64 constants within [-1, 1] that broadcast to the mantissas. They wait here
  /// so that a weight's scale and a batch norm's cost one multiplication between them.
  Value factors;
  double bound = 0;  ///< No mantissa is larger in magnitude, whatever the inputs are.
  /// A guess at the largest mantissa under one exponent. Only accuracy depends on it. It is half of
  /// the bound or more only if every mantissa that is not 0 is.
  double typical = 0;
  bool is_nonnegative = false;  ///< Of the mantissas.

  const Shape& shape() const { return mantissas.shape(); }
  int rank() const { return mantissas.rank(); }
  bool is_zero() const { return bound == 0; }
  /// The least n for which the bound is at most 2^n.
  int bits() const;
  bool exponent_varies_along(const Axes& axes) const;
};

/// Mantissas are brought to this many bits before they are aligned, which leaves room for sums.
inline constexpr int wide_bits = 58;
/// The most bits that a bound is planned to have. One more absorbs the rounding of bounds.
inline constexpr int most_bits = 61;

/// Zeros get an exponent that outweighs nothing, and infinities one that no float can hold.
inline constexpr std::int64_t exponent_of_zero = -(1 << 16);
inline constexpr std::int64_t exponent_of_infinity = 1 << 12;

/// Asserts that the mantissas cannot overflow.
Block checked(Block x);

// Arithmetic on i64 values.
Value integer(Builder& b, std::int64_t value);
Value plus(Builder& b, Value x, std::int64_t amount);
Value masked(Builder& b, Value x, std::int64_t mask);
Value clamped(Builder& b, Value x, std::int64_t low, std::int64_t high);
/// x * 2^count, rounded down. The count may be negative.
Value shifted(Builder& b, Value x, int count);
Value shifted_right(Builder& b, Value x, Value count);
Value power_of_two(Builder& b, Value exponent);
/// A constant exponent for a tensor of this rank.
Value fixed_exponent(Builder& b, int rank, std::int64_t exponent = 0);

// These give the same numbers in another form, which has no factors.

/// With the same exponent. The caller sees to it that the mantissas fit.
Block in_units(Builder& b, const Block& x, double unit);
/// Changes nothing else.
Block without_factors(Builder& b, const Block& x);
/// With a bound of at most 2^bits.
Block within_bits(Builder& b, const Block& x, int bits);
/// With a unit of 1.
Block in_whole_units(Builder& b, const Block& x);
/// With a unit of 1 and about wide_bits, so that shifting right loses little.
Block widened(Builder& b, const Block& x);
/// With one exponent along `axes`.
Block sharing_exponent(Builder& b, const Block& x, const Axes& axes);
/// With an exponent for each element, so that a 0 among huge numbers outweighs nothing in a sum.
Block with_true_zeros(Builder& b, const Block& x);

// Measuring, during the run.

/// The largest magnitude along `axes`, of mantissas that have no factors.
Value largest_mantissa(Builder& b, const Block& x, const Axes& axes);
/// An n for which `magnitude` < 2^n: the least, or one more near a power of two. Negative for 0.
Value bit_length(Builder& b, Value magnitude);
/// `exponent`, within a range whose sums cannot overflow, for mantissas of this bit_length().
Value measured_exponent(Builder& b, Value exponent, Value length);

/// Bounds grow faster than values do. If that has gone so far that to make room by the bound would
/// cost accuracy, this measures the mantissas and shifts them up to it.
Block tightened(Builder& b, const Block& x);

}  // namespace hardtack::block_float
