// Conversions to and from the narrow types. Back ends see only arithmetic on their bytes.
#pragma once

#include <cstdint>

#include "ops/builder.h"

namespace hardtack {

/// How a value becomes a narrow float. The defaults leave the type's own values as they are.
struct Narrowing {
  enum class Rounding : std::uint8_t { nearest, up, down };

  /// Whether what is out of range becomes the nearest finite value, and not infinity or NaN. Types
  /// that have neither always saturate.
  bool saturates = false;
  /// For float8e8m0, whose ties go up. The others round to the nearest, and ties to even.
  Rounding rounding = Rounding::nearest;
};

/// A cast between any two types. Integers wrap into a narrow integer. Floats are truncated, and
/// give 0 if that does not fit.
Value convert(Builder& b, Value x, DType to, const Narrowing& how);

/// Splits each u8 into its fields of `bits` bits, the lowest first, which lengthens the last axis.
Value unpack_fields(Builder& b, Value bytes, int bits);

}  // namespace hardtack
