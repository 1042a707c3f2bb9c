// The operands of products: numbers of a few bits, with one scale along the axes that are summed.
#pragma once

#include <optional>

#include "passes/integers/block.h"

namespace hardtack::block_float {

/// Stands for values * steps * factors * unit * 2^exponent. All but the values have size 1 along
/// the axes that it was narrowed over.
struct Narrow {
  Value values;            ///< i16
  std::int64_t limit = 0;  ///< No value is larger in magnitude.
  Value exponent;
  double unit = 1;
  Value factors;  ///< If there are any, f64 constants.
  Value steps;    ///< If there are any, positive i64 of at most largest_step.
};

inline constexpr double largest_step = 0x1p14;

/// To `bits` bits with the sign, by a scale that is measured during the run.
Narrow narrow(Builder& b, const Block& x, const Axes& axes, int bits);

/// The same for a constant expression of floats. Gives nothing unless they are finite.
std::optional<Narrow> narrow_constant(Builder& b, Value x, const Axes& axes, int bits);

}  // namespace hardtack::block_float
