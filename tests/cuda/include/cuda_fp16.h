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

inline __half __ushort_as_half(unsigned short bits) { return __builtin_bit_cast(__half, bits); }
inline unsigned short __half_as_ushort(__half x) { return __builtin_bit_cast(unsigned short, x); }
inline __half __float2half_rn(float x) { return x; }
inline float __half2float(__half x) { return x; }
