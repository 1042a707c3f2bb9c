/* The functions of software floats that have one right answer. */
#ifndef HT_SOLANA_FLOATS_EXACT_H
#define HT_SOLANA_FLOATS_EXACT_H

#include "solana/floats/arithmetic.h"

/* For |x| >= 1, the bits that lie after the point. */
HT_INLINE uint64_t ht_fraction_mask(ht_format f, uint64_t x) {
  return ht_bit(ht_max_i64(-ht_exponent(f, x), 0)) - 1;
}

HT_INLINE uint64_t ht_soft_floor(ht_format f, uint64_t x) {
  const uint64_t size = ht_size_of(f, x), negative = ht_sign_mask_of(f, x);
  if (size == 0) return x;
  if (size < ht_one(f)) return negative & (ht_sign_bit(f) | ht_one(f));
  const uint64_t fraction = ht_fraction_mask(f, x);
  return (x + (fraction & negative)) & ~fraction;
}

HT_INLINE uint64_t ht_soft_ceil(ht_format f, uint64_t x) {
  return ht_soft_floor(f, x ^ ht_sign_bit(f)) ^ ht_sign_bit(f);
}

/* Ties go to even. From 1 to 2, the bit before the point is the exponent's lowest, which is set. */
HT_INLINE uint64_t ht_soft_round(ht_format f, uint64_t x) {
  const uint64_t size = ht_size_of(f, x), half = ht_one(f) - ht_bit(f.fraction_bits);
  if (size < ht_one(f)) return ht_sign_of(f, x) | (size > half ? ht_one(f) : 0);
  const uint64_t fraction = ht_fraction_mask(f, x), is_odd = (x & (fraction + 1)) != 0;
  return (x + ((fraction + is_odd) >> 1 & fraction)) & ~fraction;
}

/* The square root of n * 2^50, rounded down, with the lowest bit set if it is not exact. n has 61
 * or 62 bits. */
HT_SHARED uint64_t ht_sticky_root(uint64_t n) {
  /* Newton's method, from a tangent that is at most a quarter too high. */
  uint64_t root = (n >> 32) + ht_bit(30);
  for (int turn = 0; turn < 4; ++turn) root = (root + n / root) >> 1;
  if (root * root > n) --root;
  root = (root << 25) + ((n - root * root) << 24) / root;
  /* This is small, so the bits that overflow cancel. */
  const int64_t rest = (int64_t)((n << 50) - root * root);
  return (root + ht_sign_mask(rest)) | (rest != 0);
}

HT_INLINE uint64_t ht_soft_sqrt(ht_format f, uint64_t x) {
  if (ht_size_of(f, x) == 0 || x == ht_infinity(f)) return x;
  if (x > ht_infinity(f)) return ht_nan(f);
  int64_t exponent;
  const uint64_t digits = ht_unpack(f, x, 61, &exponent);
  return ht_pack(f, ht_sticky_root(digits << (exponent & 1)), (exponent >> 1) - 25);
}

/* Has the sign of the dividend. It takes the turns that the farthest exponents need. */
HT_INLINE uint64_t ht_soft_rem(ht_format f, uint64_t a, uint64_t b) {
  const uint64_t above = ht_size_of(f, a), below = ht_size_of(f, b);
  if (above >= ht_infinity(f) || below > ht_infinity(f) || below == 0) return ht_nan(f);
  if (above < below) return a;
  const int64_t digit_bits = 63 - f.fraction_bits;
  const uint64_t divisor = ht_significand(f, b);
  uint64_t rest = ht_significand(f, a);
  int64_t distance = ht_exponent(f, a) - ht_exponent(f, b);
  for (int64_t done = 0; done < 2 * ht_bias(f); done += digit_bits) {
    const int64_t shift = ht_min_i64(distance, digit_bits);
    rest = (rest << shift) % divisor;
    distance -= shift;
  }
  return ht_sign_of(f, a) | ht_pack(f, rest, ht_exponent(f, b));
}

HT_DEFINE_UNARY(floor)
HT_DEFINE_UNARY(ceil)
HT_DEFINE_UNARY(round)
HT_DEFINE_UNARY(sqrt)
HT_DEFINE_BINARY(rem)

#endif
