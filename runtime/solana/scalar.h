/* Operations on single integers and indices, for a machine that has no signed division. They mean
 * what those of runtime/integers.h do. No loop's turns depend on data. */
#ifndef HT_SOLANA_SCALAR_H
#define HT_SOLANA_SCALAR_H

#include "solana/registers.h"

/* All ones if x is negative, and otherwise 0. */
HT_INLINE uint64_t ht_sign_mask(int64_t x) { return (uint64_t)(x >> 63); }

HT_INLINE uint64_t ht_negate_if(uint64_t x, uint64_t mask) { return (x ^ mask) - mask; }

/* The same value, of which the optimiser then knows nothing. That keeps LLVM from rewriting a
 * formula as one that is cheaper on a CPU and dearer here, or computing both sides of a branch. */
HT_INLINE uint64_t ht_opaque(uint64_t x) {
  HT_PIN(x);
  return x;
}

/* With a branch this is two instructions, and without one four. */
HT_INLINE uint64_t ht_magnitude(int64_t x) { return x < 0 ? ht_opaque(-(uint64_t)x) : (uint64_t)x; }

HT_SHARED uint64_t ht_wrapping_pow(uint64_t base, uint64_t exponent, ht_index width) {
  uint64_t result = 1;
  for (ht_index bit = 0; bit < width; ++bit, exponent >>= 1, base *= base) {
    result *= 1 + (base - 1) * (exponent & 1);
  }
  return result;
}

/* A shift's count is mostly the same for a whole loop, so all that is asked about it is asked apart
 * from x, where it can be hoisted. */
#define HT_DEFINE_INTEGER(t, T, width)                                        \
  HT_INLINE T ht_min_##t(T a, T b) { return a < b ? a : b; }                  \
  HT_INLINE T ht_max_##t(T a, T b) { return a > b ? a : b; }                  \
  HT_INLINE T ht_shift_left_##t(T x, T n) {                                   \
    return (T)((uint64_t)x * ((uint64_t)n < (width) ? (uint64_t)1 << n : 0)); \
  }

#define HT_DEFINE_UNSIGNED(t, T, width)                                                        \
  HT_DEFINE_INTEGER(t, T, width)                                                               \
  HT_INLINE T ht_shift_right_##t(T x, T n) { return n < (width) ? (T)((uint64_t)x >> n) : 0; } \
  HT_INLINE T ht_abs_##t(T x) { return x; }                                                    \
  HT_INLINE T ht_div_##t(T a, T b) { return b == 0 ? 0 : a / b; }                              \
  HT_INLINE T ht_rem_##t(T a, T b) { return b == 0 ? 0 : a % b; }                              \
  HT_INLINE T ht_pow_##t(T x, T n) { return (T)ht_wrapping_pow(x, n, width); }

#define HT_DEFINE_SIGNED(t, T, width)                                                            \
  HT_DEFINE_INTEGER(t, T, width)                                                                 \
  HT_INLINE T ht_shift_right_##t(T x, T n) {                                                     \
    return (T)((int64_t)x >> ht_min_u64((uint64_t)n, 63));                                       \
  }                                                                                              \
  HT_INLINE T ht_abs_##t(T x) { return (T)ht_magnitude(x); }                                     \
  HT_INLINE T ht_div_##t(T a, T b) {                                                             \
    return (T)ht_negate_if(ht_div_u64(ht_magnitude(a), ht_magnitude(b)), ht_sign_mask(a ^ b));   \
  }                                                                                              \
  HT_INLINE T ht_rem_##t(T a, T b) {                                                             \
    return (T)ht_negate_if(ht_rem_u64(ht_magnitude(a), ht_magnitude(b)), ht_sign_mask(a));       \
  }                                                                                              \
  HT_INLINE T ht_pow_##t(T x, T n) {                                                             \
    return n < 0 && x != 1 && x != -1 ? 0 : (T)ht_wrapping_pow((uint64_t)x, (uint64_t)n, width); \
  }

HT_DEFINE_UNSIGNED(u8, uint8_t, 8)
HT_DEFINE_UNSIGNED(u16, uint16_t, 16)
HT_DEFINE_UNSIGNED(u32, uint32_t, 32)
HT_DEFINE_UNSIGNED(u64, uint64_t, 64)
HT_DEFINE_SIGNED(i8, int8_t, 8)
HT_DEFINE_SIGNED(i16, int16_t, 16)
HT_DEFINE_SIGNED(i32, int32_t, 32)
HT_DEFINE_SIGNED(i64, int64_t, 64)

/* What ht_floor_div() and ht_mod() give. The unsigned ones are for a >= 0 and b > 0. */

HT_INLINE ht_index ht_floor_div_unsigned(ht_index a, ht_index b) {
  return (ht_index)((size_t)a / (size_t)b);
}

HT_INLINE ht_index ht_mod_unsigned(ht_index a, ht_index b) {
  return (ht_index)((size_t)a % (size_t)b);
}

HT_INLINE ht_index ht_floor_div_signed(ht_index a, ht_index b) {
  if (b == 0) return 0;
  /* The complement of a negative number's floor is the floor of its complement. */
  const ht_index dividend = b < 0 ? -a : a, flip = (ht_index)ht_sign_mask(dividend);
  return ht_floor_div_unsigned(dividend ^ flip, b < 0 ? -b : b) ^ flip;
}

HT_INLINE ht_index ht_mod_signed(ht_index a, ht_index b) {
  return b == 0 ? 0 : a - b * ht_floor_div_signed(a, b);
}

/* An index that is data must not lead outside its axis. */
HT_INLINE ht_index ht_clamp_index(int64_t index, ht_index extent) {
  return (ht_index)ht_max_i64(ht_min_i64(index, extent - 1), 0);
}

#endif
