// The scalar operations of ir/scalar_op.h that C++ does not define as we do.
//
// Integers are 64 bits wide here. Narrower ones are widened, and wrap when they are cast back.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace hardtack::eval {

/// The type in which T's sums and products are defined for all operands.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <typename T>
T negate(T x) {
  return -static_cast<Wrapping<T>>(x);
}

template <typename T>
T absolute(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fabs(x);
  } else {
    return x > 0 ? x : negate(x);
  }
}

template <typename T>
T divide(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == T(-1)) return negate(a);
  }
  return a / b;
}

template <typename T>
T truncated_remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 || (std::is_signed_v<T> && b == T(-1)) ? 0 : a % b;
  }
}

template <typename T>
T power(T base, T exponent) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(std::pow(double{base}, double{exponent}));
  } else {
    if constexpr (std::is_signed_v<T>) {
      // 1 and -1 are their own reciprocals, and the loop keeps the parity of a negative exponent.
      if (exponent < 0 && base != 1 && base != -1) return 0;
    }
    std::uint64_t result = 1;
    std::uint64_t square = base;
    for (std::uint64_t bits = exponent; bits != 0; bits >>= 1) {
      if (bits & 1) result *= square;
      square *= square;
    }
    return result;
  }
}

template <typename T>
T minimum(T a, T b) {
  return a < b || std::isnan(a) ? a : b;
}

template <typename T>
T maximum(T a, T b) {
  return a > b || std::isnan(a) ? a : b;
}

template <typename T>
T shift_left(T x, T count) {
  return static_cast<std::uint64_t>(count) < 64 ? static_cast<std::uint64_t>(x) << count : 0;
}

template <typename T>
T shift_right(T x, T count) {
  return static_cast<std::uint64_t>(count) < 64 ? x >> count : x >> 63 >> 1;
}

inline double sigmoid(double x) {
  const double small = std::exp(-std::fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

}  // namespace hardtack::eval
