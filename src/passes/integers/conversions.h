// Into block floating point, and out of it.
#pragma once

#include "passes/integers/block.h"

namespace hardtack::block_float {

/// A constant beyond this may be a mask, such as -1e9, which must not share an exponent.
inline constexpr double largest_ordinary_constant = 0x1p16;

/// NaN if any element is.
double largest_magnitude(const Tensor& tensor);

/// Exact, with an exponent for each element, except that subnormal numbers become 0. NaN ends the
/// run.
Block from_floats(Builder& b, Value x);

/// Of floats that are not NaN.
Block from_constant(Builder& b, const Tensor& constant);

/// Of bools, or integers of at most 32 bits.
Block from_integers(Builder& b, Value x);

/// The nearest f32, or 0 in place of a subnormal one.
Value to_floats(Builder& b, const Block& x);

/// x * 2^fraction_bits as i64, rounded down, where x is first clamped to +-2^whole_bits.
Value to_fixed_point(Builder& b, const Block& x, int whole_bits, int fraction_bits);

}  // namespace hardtack::block_float
