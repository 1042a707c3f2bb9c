/* What exp, log and their like compute in: fixed point with 62 bits after the point, and reals,
 * which add an exponent. Every operation is good to about 2^-60, so nothing but the length of a
 * series depends on the format. */
#ifndef HT_SOLANA_MATH_REAL_H
#define HT_SOLANA_MATH_REAL_H

#include "solana/floats/exact.h"

/* Between -2 and 2. */
typedef int64_t ht_fixed;

#define HT_UNIT ((ht_fixed)1 << 62)

HT_INLINE ht_fixed ht_inline_times(ht_fixed a, ht_fixed b) {
  const int64_t a_high = a >> 31, a_low = a & INT32_MAX, b_high = b >> 31, b_low = b & INT32_MAX;
  return a_high * b_high + (a_high * b_low >> 31) + (a_low * b_high >> 31);
}

HT_SHARED ht_fixed ht_times(ht_fixed a, ht_fixed b) { return ht_inline_times(a, b); }

/* a / 2b, for b from 1/2 to 1: by a reciprocal of 31 bits, and again for what that leaves. */
HT_SHARED ht_fixed ht_half_over(ht_fixed a, ht_fixed b) {
  const ht_fixed reciprocal = (ht_fixed)(UINT64_MAX / ((uint64_t)b >> 29) << 30);
  const ht_fixed guess = ht_times(a, reciprocal);
  return guess + ht_times(a - ht_times(2 * b, guess), reciprocal);
}

/* The coefficients start with the constant one, and lie `stride` apart. */
HT_SHARED ht_fixed ht_polynomial(ht_fixed x, const ht_fixed* coefficients, ht_index stride,
                                 ht_index terms) {
  const ht_fixed* next = coefficients + (terms - 1) * stride;
  ht_fixed sum = *next;
  HT_ROLLED
  do {
    next -= stride;
    sum = ht_inline_times(sum, x) + *next;
  } while (next != coefficients);
  return sum;
}

/* 1 / n! */
static const ht_fixed ht_inverse_factorials[]
    __attribute__((unused)) = {HT_UNIT,
                               HT_UNIT,
                               HT_UNIT / 2,
                               HT_UNIT / 6,
                               HT_UNIT / 24,
                               HT_UNIT / 120,
                               HT_UNIT / 720,
                               HT_UNIT / 5040,
                               HT_UNIT / 40320,
                               HT_UNIT / 362880,
                               HT_UNIT / 3628800,
                               HT_UNIT / 39916800,
                               HT_UNIT / 479001600,
                               HT_UNIT / 6227020800,
                               HT_UNIT / 87178291200,
                               HT_UNIT / 1307674368000,
                               HT_UNIT / 20922789888000,
                               HT_UNIT / 355687428096000,
                               HT_UNIT / 6402373705728000,
                               HT_UNIT / 121645100408832000};

/* 1 / (2n + 1) */
static const ht_fixed ht_inverse_odds[] __attribute__((unused)) = {
    HT_UNIT,      HT_UNIT / 3,  HT_UNIT / 5,  HT_UNIT / 7,  HT_UNIT / 9,  HT_UNIT / 11,
    HT_UNIT / 13, HT_UNIT / 15, HT_UNIT / 17, HT_UNIT / 19, HT_UNIT / 21, HT_UNIT / 23};

/* digits * 2^exponent, with digits between -1 and 1. It is normal if they are 0, or 1/2 or more in
 * size. All that take or give one are inlined, so no structure is ever passed. */
typedef struct {
  ht_fixed digits;
  int64_t exponent;
} ht_real;

HT_INLINE ht_real ht_power_of_two(int64_t n) { return (ht_real){HT_UNIT / 2, n + 1}; }

HT_INLINE ht_real ht_real_of_fixed(ht_fixed x) { return (ht_real){x >> 1, 1}; }

HT_INLINE ht_real ht_scaled(ht_real x, int64_t n) { return (ht_real){x.digits, x.exponent + n}; }

HT_INLINE ht_real ht_negated(ht_real x) { return (ht_real){-x.digits, x.exponent}; }

/* x / 2^scale, for a scale that is no less than the exponent. */
HT_INLINE ht_fixed ht_fixed_of(ht_real x, int64_t scale) {
  return ht_shift_right_i64(x.digits, scale - x.exponent);
}

/* How far left the digits must go to be normal. Zero goes below every other number. */
HT_SHARED int64_t ht_spare_bits(ht_fixed digits) {
  return digits == 0 ? 1 << 16 : ht_leading_zeros(ht_magnitude(digits)) - 2;
}

HT_INLINE ht_real ht_normal(ht_fixed digits, int64_t exponent) {
  const int64_t spare = ht_spare_bits(digits);
  return (ht_real){(ht_fixed)((uint64_t)digits << ((spare + 1) & 63)) >> 1, exponent - spare};
}

HT_INLINE ht_real ht_real_of_integer(int64_t n) { return ht_normal(n, 62); }

HT_INLINE ht_real ht_real_add(ht_real a, ht_real b) {
  const int64_t scale = ht_max_i64(a.exponent, b.exponent);
  return ht_normal(ht_fixed_of(a, scale) + ht_fixed_of(b, scale), scale);
}

/* Neither a product nor a quotient is made normal. */

HT_INLINE ht_real ht_real_mul(ht_real a, ht_real b) {
  return (ht_real){ht_times(a.digits, b.digits), a.exponent + b.exponent};
}

/* b is positive and normal. */
HT_INLINE ht_real ht_real_div(ht_real a, ht_real b) {
  return (ht_real){ht_half_over(a.digits, b.digits), a.exponent - b.exponent + 1};
}

/* |x|. Infinity is the power of two after the largest float. */
HT_INLINE ht_real ht_real_size(ht_format f, uint64_t x) {
  return ht_normal((ht_fixed)ht_significand(f, x), ht_exponent(f, x) + 62);
}

HT_INLINE ht_real ht_real_of(ht_format f, uint64_t x) {
  const ht_real size = ht_real_size(f, x);
  return ht_sign_of(f, x) ? ht_negated(size) : size;
}

/* The bits of the float nearest to |x|. */
HT_INLINE uint64_t ht_rounded_size(ht_format f, ht_real x) {
  return ht_pack(f, ht_magnitude(x.digits), x.exponent - 62);
}

HT_INLINE uint64_t ht_rounded(ht_format f, ht_real x) {
  return (ht_sign_mask(x.digits) & ht_sign_bit(f)) | ht_rounded_size(f, x);
}

/* x + x^3/3 + x^5/5 + ..., for |x| < 0.18: atan(x) if the signs alternate, and else atanh(x). */
HT_INLINE ht_real ht_odd_series(ht_format f, ht_real x, int alternates) {
  const ht_fixed square = ht_fixed_of(ht_real_mul(x, x), 0);
  const ht_index terms = ht_is_single(f) ? 8 : 12;
  const ht_fixed ratio = ht_polynomial(alternates ? -square : square, ht_inverse_odds, 1, terms);
  return (ht_real){ht_times(x.digits, ratio), x.exponent};
}

#endif
