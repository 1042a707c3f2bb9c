/* Sums, products, quotients and comparisons, for any format. A NaN result is the default one. */
#ifndef HT_SOLANA_FLOATS_ARITHMETIC_H
#define HT_SOLANA_FLOATS_ARITHMETIC_H

#include "solana/floats/multiply_add.h"

/* The high half of a 128-bit product. */
HT_SHARED uint64_t ht_multiply_high(uint64_t a, uint64_t b) {
  const uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
  const uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
  return a_high * b_high + (middle >> 32) + ((a_low * b_high + (uint32_t)middle) >> 32);
}

/* Gives the significand of a finite x other than 0 as `length` bits, and the exponent to match. */
HT_INLINE uint64_t ht_unpack(ht_format f, uint64_t x, int64_t length, int64_t* exponent) {
  const uint64_t digits = ht_significand(f, x);
  const int64_t shift = ht_leading_zeros(digits) - (64 - length);
  *exponent = ht_exponent(f, x) - shift;
  return digits << shift;
}

HT_SHARED uint64_t ht_add_f64(uint64_t a, uint64_t b) {
  const ht_format f = HT_FORMAT_f64;
  const uint64_t large = ht_size_of(f, a) < ht_size_of(f, b) ? b : a, small = a ^ b ^ large;
  if (ht_size_of(f, large) >= ht_infinity(f)) {
    return ht_is_nan(f, large) || (a ^ b) == ht_sign_bit(f) ? ht_nan(f) : large;
  }
  if ((a ^ b) == ht_sign_bit(f)) return 0;
  const int guard_bits = 9;
  const int64_t exponent = ht_exponent(f, large);
  const uint64_t distance = (uint64_t)ht_min_i64(exponent - ht_exponent(f, small), 63);
  const uint64_t addend = ht_shift_sticky(ht_significand(f, small) << guard_bits, distance);
  const uint64_t sum =
      (ht_significand(f, large) << guard_bits) + ht_negate_if(addend, ht_sign_mask_of(f, a ^ b));
  return ht_sign_of(f, large) | ht_pack(f, sum, exponent - guard_bits);
}

HT_SHARED uint64_t ht_mul_f64(uint64_t a, uint64_t b) {
  const ht_format f = HT_FORMAT_f64;
  const uint64_t sign = ht_sign_of(f, a ^ b);
  const uint64_t large = ht_max_u64(ht_size_of(f, a), ht_size_of(f, b));
  const uint64_t small = ht_min_u64(ht_size_of(f, a), ht_size_of(f, b));
  if (large >= ht_infinity(f)) return ht_is_nan(f, large) || small == 0 ? ht_nan(f) : sign | large;
  if (small == 0) return sign;
  /* If the larger is subnormal too, the result is 0 however few digits it has. */
  int64_t exponent;
  const uint64_t x = ht_unpack(f, small, 64, &exponent), y = ht_significand(f, large) << 11;
  const uint64_t product = ht_multiply_high(x, y) | (x * y != 0);
  return sign | ht_pack(f, product, exponent + ht_exponent(f, large) - 11 + 64);
}

HT_INLINE uint64_t ht_soft_div(ht_format f, uint64_t a, uint64_t b) {
  const uint64_t sign = ht_sign_of(f, a ^ b), above = ht_size_of(f, a), below = ht_size_of(f, b);
  if (above > ht_infinity(f) || below > ht_infinity(f)) return ht_nan(f);
  if (above == ht_infinity(f) || below == 0)
    return above == below ? ht_nan(f) : sign | ht_infinity(f);
  if (above == 0 || below == ht_infinity(f)) return above == below ? ht_nan(f) : sign;
  /* Long division, with digits as wide as a register leaves room for. */
  const int64_t length = f.fraction_bits + 1, digit_bits = 64 - length;
  int64_t exponent, divisor_exponent;
  uint64_t rest = ht_unpack(f, above, length, &exponent), quotient = 0;
  const uint64_t divisor = ht_unpack(f, below, length, &divisor_exponent);
  for (int64_t done = 0; done < length + 2; done += digit_bits, exponent -= digit_bits) {
    quotient = (quotient << digit_bits) + (rest << digit_bits) / divisor;
    rest = (rest << digit_bits) % divisor;
  }
  return sign | ht_pack(f, 2 * quotient + (rest != 0), exponent - divisor_exponent - 1);
}

HT_DEFINE_BINARY(div)

/* An integer that compares as x does, unless that is NaN. */
HT_INLINE int64_t ht_rank(ht_format f, uint64_t x) {
  const uint64_t size = ht_size_of(f, x);
  return (int64_t)(ht_sign_of(f, x) ? ht_opaque(-size) : size);
}

#define HT_DEFINE_COMPARISON(name, operator, t, T)                            \
  HT_SHARED uint8_t ht_##name##_##t(T a, T b) {                               \
    if (ht_is_nan(HT_FORMAT_##t, a) || ht_is_nan(HT_FORMAT_##t, b)) return 0; \
    return ht_rank(HT_FORMAT_##t, a) operator ht_rank(HT_FORMAT_##t, b);      \
  }

/* min and max pass NaN on. */
#define HT_DEFINE_CHOICE(name, operator, t, T)                                   \
  HT_SHARED T ht_##name##_##t(T a, T b) {                                        \
    if (ht_is_nan(HT_FORMAT_##t, a)) return a;                                   \
    if (ht_is_nan(HT_FORMAT_##t, b)) return b;                                   \
    return ht_rank(HT_FORMAT_##t, a) operator ht_rank(HT_FORMAT_##t, b) ? a : b; \
  }

#define HT_DEFINE_FLOAT(t, T)                                                 \
  HT_DEFINE_COMPARISON(equal, ==, t, T)                                       \
  HT_DEFINE_COMPARISON(less, <, t, T)                                         \
  HT_DEFINE_COMPARISON(less_equal, <=, t, T)                                  \
  HT_DEFINE_CHOICE(min, <, t, T)                                              \
  HT_DEFINE_CHOICE(max, >, t, T)                                              \
  HT_INLINE T ht_abs_##t(T x) { return (T)ht_size_of(HT_FORMAT_##t, x); }     \
  HT_INLINE T ht_neg_##t(T x) { return (T)(x ^ ht_sign_bit(HT_FORMAT_##t)); } \
  HT_INLINE T ht_sub_##t(T a, T b) { return ht_add_##t(a, ht_neg_##t(b)); }

HT_DEFINE_FLOAT(f32, uint32_t)
HT_DEFINE_FLOAT(f64, uint64_t)

#endif
