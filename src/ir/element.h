// The C++ type behind each DType, and the conversions between them that a cast performs.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "ir/dtype.h"
#include "support/error.h"

namespace hardtack {

struct Float16 {
  std::uint16_t bits;
};

struct BFloat16 {
  std::uint16_t bits;
};

float widen(Float16 value);
inline float widen(BFloat16 value) { return std::bit_cast<float>(std::uint32_t{value.bits} << 16); }
/// These round to nearest, ties to even.
Float16 to_float16(float value);
BFloat16 to_bfloat16(float value);

template <typename T>
inline constexpr bool is_half = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// Integers wrap. Float to integer truncates and saturates, and NaN gives 0. Anything but zero is
/// true. The 16-bit floats convert by way of float.
template <typename To, typename From>
To convert(From value) {
  if constexpr (is_half<From>) {
    return convert<To>(widen(value));
  } else if constexpr (std::is_same_v<To, Float16>) {
    return to_float16(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return to_bfloat16(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value > static_cast<From>(Limits::min())) return static_cast<To>(value);
    return value <= static_cast<From>(Limits::min()) ? Limits::min() : To{};
  } else {
    return static_cast<To>(value);
  }
}

/// Calls `function(T{})` with the C++ type of `dtype`, which is not narrow.
template <typename Function>
decltype(auto) visit_dtype(DType dtype, Function&& function) {
  switch (dtype) {
    case DType::boolean: return function(bool{});
    case DType::i8: return function(std::int8_t{});
    case DType::i16: return function(std::int16_t{});
    case DType::i32: return function(std::int32_t{});
    case DType::i64: return function(std::int64_t{});
    case DType::u8: return function(std::uint8_t{});
    case DType::u16: return function(std::uint16_t{});
    case DType::u32: return function(std::uint32_t{});
    case DType::u64: return function(std::uint64_t{});
    case DType::f16: return function(Float16{});
    case DType::bf16: return function(BFloat16{});
    case DType::f32: return function(float{});
    case DType::f64: return function(double{});
    default: HT_UNREACHABLE();
  }
}

}  // namespace hardtack
