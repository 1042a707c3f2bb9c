/* Operations on single elements for which C has no operator, or one that is not always defined.
 * Integers wrap. f16 and bf16 are held as their bits. */
#ifndef HT_SCALAR_H
#define HT_SCALAR_H

#include "floats.h"

HT_FUNCTION uint64_t ht_wrapping_pow(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if (exponent & 1) result *= base;
  }
  return result;
}

/* Truncates and saturates. NaN gives 0. */
#define HT_DEFINE_CAST(t, T, lowest, highest, f, F)                                        \
  HT_INLINE T ht_##t##_from_##f(F x) {                                                     \
    return x >= (F)(highest) ? (highest) : x > (F)(lowest) ? (T)x : x == x ? (lowest) : 0; \
  }

/* Dividing by 0 gives 0. A negative count, or one of the width or more, shifts every bit out. */
#define HT_DEFINE_INTEGER(t, T, width, lowest, highest)            \
  HT_DEFINE_CAST(t, T, lowest, highest, f32, float)                \
  HT_DEFINE_CAST(t, T, lowest, highest, f64, double)               \
  HT_INLINE T ht_min_##t(T a, T b) { return a < b ? a : b; }       \
  HT_INLINE T ht_max_##t(T a, T b) { return a > b ? a : b; }       \
  HT_INLINE T ht_shift_left_##t(T x, T n) {                        \
    return (uint64_t)n < (width) ? (T)((uint64_t)x << n) : 0;      \
  }                                                                \
  HT_INLINE T ht_shift_right_##t(T x, T n) {                       \
    return (uint64_t)n < (width) ? x >> n : x >> ((width)-1) >> 1; \
  }

#define HT_DEFINE_UNSIGNED(t, T, width)                           \
  HT_DEFINE_INTEGER(t, T, width, 0, UINT##width##_MAX)            \
  HT_INLINE T ht_abs_##t(T x) { return x; }                       \
  HT_INLINE T ht_div_##t(T a, T b) { return b == 0 ? 0 : a / b; } \
  HT_INLINE T ht_rem_##t(T a, T b) { return b == 0 ? 0 : a % b; } \
  HT_INLINE T ht_pow_##t(T x, T n) { return (T)ht_wrapping_pow(x, n); }

#define HT_DEFINE_SIGNED(t, T, width)                                                              \
  HT_DEFINE_INTEGER(t, T, width, INT##width##_MIN, INT##width##_MAX)                               \
  HT_INLINE T ht_abs_##t(T x) { return x < 0 ? (T)(0 - (uint64_t)x) : x; }                         \
  HT_INLINE T ht_div_##t(T a, T b) { return b == 0 ? 0 : b == -1 ? (T)(0 - (uint64_t)a) : a / b; } \
  HT_INLINE T ht_rem_##t(T a, T b) { return b == 0 || b == -1 ? 0 : a % b; }                       \
  HT_INLINE T ht_pow_##t(T x, T n) {                                                               \
    return n < 0 && x != 1 && x != -1 ? 0 : (T)ht_wrapping_pow(x, n);                              \
  }

HT_DEFINE_UNSIGNED(u8, uint8_t, 8)
HT_DEFINE_UNSIGNED(u16, uint16_t, 16)
HT_DEFINE_UNSIGNED(u32, uint32_t, 32)
HT_DEFINE_UNSIGNED(u64, uint64_t, 64)
HT_DEFINE_SIGNED(i8, int8_t, 8)
HT_DEFINE_SIGNED(i16, int16_t, 16)
HT_DEFINE_SIGNED(i32, int32_t, 32)
HT_DEFINE_SIGNED(i64, int64_t, 64)

/* Narrowing rounds to nearest, ties to even. */

HT_INLINE float ht_f32_from_bf16(uint16_t x) { return ht_f32_of_bits((uint32_t)x << 16); }

HT_INLINE uint16_t ht_bf16_from_f32(float x) {
  const uint32_t bits = ht_bits_of_f32(x);
  return (uint16_t)((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

HT_INLINE float ht_f32_from_f16(uint16_t x) {
  const uint32_t size = x & 0x7fff, sign = (uint32_t)(x & 0x8000) << 16;
  if (size < 0x400) return ht_f32_of_bits(sign | ht_bits_of_f32((float)size * 0x1p-24f));
  if (size >= 0x7c00) return ht_f32_of_bits(sign | (size == 0x7c00 ? 0x7f800000 : 0x7fc00000));
  return ht_f32_of_bits(sign | ((size << 13) + ((127 - 15) << 23)));
}

HT_INLINE uint16_t ht_f16_from_f32(float x) {
  const float size = ht_abs_f32(x);
  const uint32_t bits = ht_bits_of_f32(size), sign = ht_bits_of_f32(x) >> 16 & 0x8000;
  /* The last place of 0.5 is that of the denormals, so the addition rounds as they do. */
  if (size < 0x1p-14f) return (uint16_t)(sign | (ht_bits_of_f32(size + 0.5f) & 0x7ff));
  if (!(size < 65520.0f)) return (uint16_t)(sign | (x != x ? 0x7e00 : 0x7c00));
  return (uint16_t)(sign | (bits - ((127 - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13);
}

#endif
