/* Operations on integers for which C has no operator, or one that is not always defined. They
 * wrap. */
#ifndef HT_INTEGERS_H
#define HT_INTEGERS_H

#include "base.h"

HT_FUNCTION HT_ANYWHERE uint64_t ht_wrapping_pow(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if (exponent & 1) result *= base;
  }
  return result;
}

/* Truncates and saturates. NaN gives 0. */
#define HT_DEFINE_CAST(t, T, lowest, highest, f, F)                                        \
  HT_SCALAR T ht_##t##_from_##f(F x) {                                                     \
    return x >= (F)(highest) ? (highest) : x > (F)(lowest) ? (T)x : x == x ? (lowest) : 0; \
  }

/* Dividing by 0 gives 0. A negative count, or one of the width or more, shifts every bit out. */
#define HT_DEFINE_INTEGER(t, T, width, lowest, highest)            \
  HT_DEFINE_CAST(t, T, lowest, highest, f32, float)                \
  HT_DEFINE_CAST(t, T, lowest, highest, f64, double)               \
  HT_SCALAR T ht_min_##t(T a, T b) { return a < b ? a : b; }       \
  HT_SCALAR T ht_max_##t(T a, T b) { return a > b ? a : b; }       \
  HT_SCALAR T ht_shift_left_##t(T x, T n) {                        \
    return (uint64_t)n < (width) ? (T)((uint64_t)x << n) : 0;      \
  }                                                                \
  HT_SCALAR T ht_shift_right_##t(T x, T n) {                       \
    return (uint64_t)n < (width) ? x >> n : x >> ((width)-1) >> 1; \
  }

#define HT_DEFINE_UNSIGNED(t, T, width)                           \
  HT_DEFINE_INTEGER(t, T, width, 0, UINT##width##_MAX)            \
  HT_SCALAR T ht_abs_##t(T x) { return x; }                       \
  HT_SCALAR T ht_div_##t(T a, T b) { return b == 0 ? 0 : a / b; } \
  HT_SCALAR T ht_rem_##t(T a, T b) { return b == 0 ? 0 : a % b; } \
  HT_SCALAR T ht_pow_##t(T x, T n) { return (T)ht_wrapping_pow(x, n); }

#define HT_DEFINE_SIGNED(t, T, width)                                                              \
  HT_DEFINE_INTEGER(t, T, width, INT##width##_MIN, INT##width##_MAX)                               \
  HT_SCALAR T ht_abs_##t(T x) { return x < 0 ? (T)(0 - (uint64_t)x) : x; }                         \
  HT_SCALAR T ht_div_##t(T a, T b) { return b == 0 ? 0 : b == -1 ? (T)(0 - (uint64_t)a) : a / b; } \
  HT_SCALAR T ht_rem_##t(T a, T b) { return b == 0 || b == -1 ? 0 : a % b; }                       \
  HT_SCALAR T ht_pow_##t(T x, T n) {                                                               \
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

#endif
