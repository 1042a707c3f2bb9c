/* exp and log of software floats, and what is made of them. */
#ifndef HT_SOLANA_MATH_EXPONENTIAL_H
#define HT_SOLANA_MATH_EXPONENTIAL_H

#include "solana/math/real.h"

#define HT_LN2 ((ht_fixed)0x2c5c85fdf473de6a)
#define HT_LN2_NEXT_32_BITS ((int64_t)0xf278ece6)
#define HT_LOG2_E_TIMES_2_TO_30 1549082005
#define HT_SQRT_HALF ((ht_fixed)0x2d413cccfe779921)

/* Gives the r for which x = doublings * ln 2 + r and |r| < 0.35. */
HT_INLINE ht_fixed ht_reduce_by_ln2(ht_real x, int64_t* doublings) {
  /* Beyond this every format overflows or underflows. */
  x.exponent = ht_min_i64(x.exponent, 12);
  const int64_t k = (ht_fixed_of(x, 46) * HT_LOG2_E_TIMES_2_TO_30 + (int64_t)ht_bit(45)) >> 46;
  /* The difference is small, so the bits that overflow cancel. */
  const uint64_t whole =
      x.exponent > 0 ? (uint64_t)x.digits << x.exponent : (uint64_t)ht_fixed_of(x, 0);
  *doublings = k;
  return (ht_fixed)(whole - (uint64_t)k * HT_LN2) - (k * HT_LN2_NEXT_32_BITS >> 32);
}

/* (e^r - 1) / r */
HT_INLINE ht_fixed ht_growth_rate(ht_format f, ht_fixed r) {
  return ht_polynomial(r, ht_inverse_factorials + 1, 1, ht_is_single(f) ? 9 : 14);
}

HT_INLINE ht_real ht_grown(ht_fixed r, ht_fixed rate, int64_t doublings) {
  return ht_scaled(ht_real_of_fixed(HT_UNIT + ht_times(r, rate)), doublings);
}

HT_INLINE ht_real ht_real_exp(ht_format f, ht_real x) {
  int64_t doublings;
  const ht_fixed r = ht_reduce_by_ln2(x, &doublings);
  return ht_grown(r, ht_growth_rate(f, r), doublings);
}

HT_INLINE ht_real ht_real_expm1(ht_format f, ht_real x) {
  int64_t doublings;
  const ht_fixed r = ht_reduce_by_ln2(x, &doublings), rate = ht_growth_rate(f, r);
  if (doublings == 0) return ht_real_mul(x, ht_real_of_fixed(rate));
  return ht_real_add(ht_grown(r, rate, doublings), ht_negated(ht_power_of_two(0)));
}

HT_INLINE uint64_t ht_soft_exp(ht_format f, uint64_t x) {
  return ht_is_nan(f, x) ? x : ht_rounded_size(f, ht_real_exp(f, ht_real_of(f, x)));
}

HT_INLINE uint64_t ht_soft_expm1(ht_format f, uint64_t x) {
  if (ht_is_nan(f, x)) return x;
  return ht_sign_of(f, x) | ht_rounded_size(f, ht_real_expm1(f, ht_real_of(f, x)));
}

HT_INLINE uint64_t ht_soft_tanh(ht_format f, uint64_t x) {
  if (ht_is_nan(f, x)) return x;
  const ht_real loss = ht_real_expm1(f, ht_negated(ht_scaled(ht_real_size(f, x), 1)));
  return ht_sign_of(f, x) |
         ht_rounded_size(f, ht_real_div(loss, ht_real_add(loss, ht_power_of_two(1))));
}

HT_INLINE uint64_t ht_soft_sigmoid(ht_format f, uint64_t x) {
  if (ht_is_nan(f, x)) return x;
  const ht_real one = ht_power_of_two(0), decay = ht_real_exp(f, ht_negated(ht_real_size(f, x)));
  const ht_real total = ht_real_add(one, decay);
  return ht_rounded_size(f, ht_real_div(ht_sign_of(f, x) ? decay : one, total));
}

/* Gives the t for which x = 2^doublings * (1 + t), from -0.3 to 0.42. x is positive and normal. */
HT_INLINE ht_real ht_reduce_by_two(ht_real x, int64_t* doublings) {
  const int is_low = x.digits < HT_SQRT_HALF;
  *doublings = x.exponent - is_low;
  return ht_normal((x.digits << is_low) - HT_UNIT, 0);
}

/* doublings * ln 2 + log(1 + t) */
HT_INLINE ht_real ht_log_of_parts(ht_format f, int64_t doublings, ht_real t) {
  const ht_real half = ht_odd_series(f, ht_real_div(t, ht_real_add(t, ht_power_of_two(1))), 0);
  return ht_real_add(ht_real_mul(ht_real_of_integer(doublings), (ht_real){HT_LN2, 0}),
                     ht_scaled(half, 1));
}

/* log |x|, for a finite x other than 0. */
HT_INLINE ht_real ht_real_log(ht_format f, uint64_t x) {
  int64_t doublings;
  const ht_real t = ht_reduce_by_two(ht_real_size(f, x), &doublings);
  return ht_log_of_parts(f, doublings, t);
}

HT_INLINE uint64_t ht_soft_log(ht_format f, uint64_t x) {
  if (ht_size_of(f, x) == 0) return ht_sign_bit(f) | ht_infinity(f);
  if (x >= ht_infinity(f)) return x == ht_infinity(f) ? x : ht_nan(f);
  return ht_rounded(f, ht_real_log(f, x));
}

HT_INLINE uint64_t ht_soft_log1p(ht_format f, uint64_t x) {
  const uint64_t minus_one = ht_sign_bit(f) | ht_one(f);
  if (x == minus_one) return ht_sign_bit(f) | ht_infinity(f);
  if (x > minus_one) return ht_nan(f);
  if (ht_size_of(f, x) >= ht_infinity(f)) return x;
  int64_t doublings = 0;
  ht_real t = ht_real_of(f, x);
  if (t.exponent > -2) t = ht_reduce_by_two(ht_real_add(t, ht_power_of_two(0)), &doublings);
  return ht_sign_of(f, x) | ht_rounded_size(f, ht_log_of_parts(f, doublings, t));
}

/* The special cases are those of C. */
HT_INLINE uint64_t ht_soft_pow(ht_format f, uint64_t x, uint64_t y) {
  const uint64_t size = ht_size_of(f, x);
  if (ht_size_of(f, y) == 0 || x == ht_one(f)) return ht_one(f);
  if (ht_is_nan(f, x) || ht_is_nan(f, y)) return ht_nan(f);
  const int64_t exponent = ht_exponent(f, y);
  const int is_whole = ht_size_of(f, y) >= ht_one(f) && (y & ht_fraction_mask(f, y)) == 0;
  const int is_odd = is_whole && exponent <= 0 && (y >> -exponent & 1);
  const uint64_t sign = is_odd ? ht_sign_of(f, x) : 0;
  if (size == 0 || size == ht_infinity(f)) {
    return (size == 0) == (ht_sign_of(f, y) != 0) ? sign | ht_infinity(f) : sign;
  }
  if (ht_sign_of(f, x) && !is_whole) return ht_nan(f);
  return sign |
         ht_rounded_size(f, ht_real_exp(f, ht_real_mul(ht_real_log(f, x), ht_real_of(f, y))));
}

HT_DEFINE_UNARY(exp)
HT_DEFINE_UNARY(expm1)
HT_DEFINE_UNARY(tanh)
HT_DEFINE_UNARY(sigmoid)
HT_DEFINE_UNARY(log)
HT_DEFINE_UNARY(log1p)
HT_DEFINE_BINARY(pow)

#endif
