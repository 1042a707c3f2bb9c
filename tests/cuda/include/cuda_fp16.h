// 16-bit floats: storage and conversion, but no arithmetic.
#pragma once

#include "standin.h"

struct __half {
  __half() = default;
  __half(float value) : bits(standin::narrow(value)) {}
  operator float() const { return standin::widen(bits); }

 private:
  uint16_t bits;
};

struct __attribute__((aligned(4))) __half2 {
  __half x, y;
};

using half = __half;
using half2 = __half2;

inline __half __ushort_as_half(unsigned short bits) { return __builtin_bit_cast(__half, bits); }
inline unsigned short __half_as_ushort(__half x) { return __builtin_bit_cast(unsigned short, x); }
inline __half __float2half(float x) { return x; }
inline __half __float2half_rn(float x) { return x; }
inline float __half2float(__half x) { return x; }
inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
inline float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
