/* Taking IEEE 754's binary formats apart, and rounding to them. A float is held as its bits. Code
 * that takes a format is inlined, so that the format is a constant. */
#ifndef HT_SOLANA_FLOATS_FORMAT_H
#define HT_SOLANA_FLOATS_FORMAT_H

#include "solana/scalar.h"

typedef struct {
  int exponent_bits;
  int fraction_bits;
} ht_format;

#define HT_FORMAT_f16 ((ht_format){5, 10})
#define HT_FORMAT_f32 ((ht_format){8, 23})
#define HT_FORMAT_f64 ((ht_format){11, 52})

HT_INLINE uint64_t ht_bit(int64_t position) { return (uint64_t)1 << position; }

HT_INLINE int64_t ht_bias(ht_format f) { return (int64_t)ht_bit(f.exponent_bits - 1) - 1; }

HT_INLINE uint64_t ht_sign_bit(ht_format f) { return ht_bit(f.exponent_bits + f.fraction_bits); }

HT_INLINE uint64_t ht_one(ht_format f) { return (uint64_t)ht_bias(f) << f.fraction_bits; }

HT_INLINE uint64_t ht_infinity(ht_format f) { return ht_sign_bit(f) - ht_bit(f.fraction_bits); }

HT_INLINE uint64_t ht_nan(ht_format f) { return ht_infinity(f) | ht_bit(f.fraction_bits - 1); }

HT_INLINE uint64_t ht_sign_of(ht_format f, uint64_t x) { return x & ht_sign_bit(f); }

/* All ones if the sign bit is set, and otherwise 0. */
HT_INLINE uint64_t ht_sign_mask_of(ht_format f, uint64_t x) {
  return ht_sign_mask((int64_t)(x << (63 - f.exponent_bits - f.fraction_bits)));
}

/* The bits of |x|, which are in the order of the numbers, with NaN last. */
HT_INLINE uint64_t ht_size_of(ht_format f, uint64_t x) { return x & (ht_sign_bit(f) - 1); }

HT_INLINE int ht_is_nan(ht_format f, uint64_t x) { return ht_size_of(f, x) > ht_infinity(f); }

/* A finite |x| is its significand times 2 to its exponent. */

HT_INLINE int64_t ht_exponent(ht_format f, uint64_t x) {
  const uint64_t field = ht_size_of(f, x) >> f.fraction_bits;
  return (int64_t)ht_max_u64(field, 1) - ht_bias(f) - f.fraction_bits;
}

HT_INLINE uint64_t ht_significand(ht_format f, uint64_t x) {
  const uint64_t size = ht_size_of(f, x), implicit = ht_bit(f.fraction_bits);
  return ht_min_u64(size, (size & (implicit - 1)) | implicit);
}

/* The leading zeros of each number of six bits. */
static const uint8_t ht_zeros_of_6[64] __attribute__((unused)) = {
    6, 5, 4, 4, 3, 3, 3, 3, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};

/* A step of the search for the leading one. */
HT_INLINE void ht_skip_bits(uint64_t* x, int64_t* zeros, int count) {
  if (*x < ht_bit(count)) return;
  *x = ht_opaque(*x >> count);
  *zeros -= count;
}

/* `base` plus the leading zeros of a number of 24 bits. */
HT_INLINE int64_t ht_add_zeros_of_24(int64_t base, uint64_t x) {
  int64_t zeros = base + 18;
  ht_skip_bits(&x, &zeros, 12);
  ht_skip_bits(&x, &zeros, 6);
  return zeros + ht_zeros_of_6[x];
}

HT_INLINE int64_t ht_count_zeros(uint64_t x) {
  int64_t zeros = 58;
  ht_skip_bits(&x, &zeros, 24);
  ht_skip_bits(&x, &zeros, 24);
  ht_skip_bits(&x, &zeros, 12);
  ht_skip_bits(&x, &zeros, 6);
  return zeros + ht_zeros_of_6[x];
}

HT_SHARED int64_t ht_leading_zeros(uint64_t x) { return ht_count_zeros(x); }

/* x / 2^count, to nearest with ties to even, for a constant count. */
HT_INLINE uint64_t ht_shift_rounding(uint64_t x, int count) {
  return (x + (x >> count & 1) + (ht_bit(count - 1) - 1)) >> count;
}

/* The same for any count from 1 to 63, and an x from 1 to 2^62 - 1. */
HT_INLINE uint64_t ht_shift_rounding_by(uint64_t x, int64_t count) {
  const uint64_t nudged = ht_opaque(x + (x >> count & 1));
  return (((2 * nudged - 1) >> count) + 1) >> 1;
}

/* Shifts right, and sets the lowest bit if any that was lost was set: all that rounding needs. */
HT_INLINE uint64_t ht_shift_sticky(uint64_t x, uint64_t count) {
  const uint64_t kept = x >> count;
  return kept << count == x ? kept : ht_opaque(kept | 1);
}

/* The size of the float that is nearest to digits * 2^exponent. */
HT_INLINE uint64_t ht_nearest(ht_format f, uint64_t digits, int64_t exponent) {
  if (digits == 0) return 0;
  const int64_t zeros = ht_leading_zeros(digits);
  /* One less than the exponent's field, to which the leading digit adds. */
  const int64_t field = exponent + 62 - zeros + ht_bias(f);
  if (field >= 2 * ht_bias(f)) return ht_infinity(f);
  const uint64_t aligned = ht_shift_sticky(digits << zeros, 2);
  const int excess = 61 - f.fraction_bits;
  if (field < 0) return ht_shift_rounding_by(aligned, ht_min_i64(excess - field, 63));
  return ((uint64_t)field << f.fraction_bits) + ht_shift_rounding(aligned, excess);
}

HT_SHARED uint64_t ht_nearest_f32(uint64_t digits, int64_t exponent) {
  return ht_nearest(HT_FORMAT_f32, digits, exponent);
}

HT_SHARED uint64_t ht_nearest_f64(uint64_t digits, int64_t exponent) {
  return ht_nearest(HT_FORMAT_f64, digits, exponent);
}

HT_INLINE int ht_is_single(ht_format f) { return f.fraction_bits == HT_FORMAT_f32.fraction_bits; }

/* ht_nearest(), by the program's one copy if the format has one. */
HT_INLINE uint64_t ht_pack(ht_format f, uint64_t digits, int64_t exponent) {
  if (ht_is_single(f)) return ht_nearest_f32(digits, exponent);
  if (f.fraction_bits == HT_FORMAT_f64.fraction_bits) return ht_nearest_f64(digits, exponent);
  return ht_nearest(f, digits, exponent);
}

/* Define ht_NAME_f32() and ht_NAME_f64() by ht_soft_NAME(), which takes a format. */

#define HT_DEFINE_UNARY(name)                          \
  HT_SHARED uint32_t ht_##name##_f32(uint32_t x) {     \
    return (uint32_t)ht_soft_##name(HT_FORMAT_f32, x); \
  }                                                    \
  HT_SHARED uint64_t ht_##name##_f64(uint64_t x) { return ht_soft_##name(HT_FORMAT_f64, x); }

#define HT_DEFINE_BINARY(name)                                 \
  HT_SHARED uint32_t ht_##name##_f32(uint32_t a, uint32_t b) { \
    return (uint32_t)ht_soft_##name(HT_FORMAT_f32, a, b);      \
  }                                                            \
  HT_SHARED uint64_t ht_##name##_f64(uint64_t a, uint64_t b) { \
    return ht_soft_##name(HT_FORMAT_f64, a, b);                \
  }

#endif
