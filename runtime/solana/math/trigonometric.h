/* sin, cos and atan of software floats. */
#ifndef HT_SOLANA_MATH_TRIGONOMETRIC_H
#define HT_SOLANA_MATH_TRIGONOMETRIC_H

#include "solana/math/real.h"

#define HT_HALF_PI ((ht_real){0x3243f6a8885a308d, 1})

/* 2/pi, whose point is after the first word. */
static const uint64_t ht_two_over_pi[] __attribute__((unused)) = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

/* The low 64 bits of the whole part of 2/pi * 2^n. */
HT_INLINE uint64_t ht_two_over_pi_at(uint64_t n) {
  const uint64_t* words = ht_two_over_pi + n / 64;
  return words[0] << n % 64 | words[1] >> 1 >> (63 - n % 64);
}

/* Payne and Hanek's reduction: gives the r for which x = quarters * pi/2 + r, but for whole turns,
 * and |r| <= pi/4. x is 1/2 or more. */
HT_INLINE ht_real ht_reduce_by_half_pi(ht_real x, uint64_t* quarters) {
  const uint64_t digits = (uint64_t)x.digits, n = (uint64_t)x.exponent;
  const uint64_t middle = ht_two_over_pi_at(n + 64);
  const uint64_t carried = ht_multiply_high(digits, ht_two_over_pi_at(n + 128));
  const uint64_t low = digits * middle + carried;
  const uint64_t high =
      digits * ht_two_over_pi_at(n) + ht_multiply_high(digits, middle) + (low < carried);
  *quarters = (high + HT_UNIT / 2) >> 62;
  const ht_real rest = ht_real_add(ht_normal((ht_fixed)(high - (*quarters << 62)), 0),
                                   (ht_real){(ht_fixed)(low >> 2), -62});
  return ht_real_mul(rest, HT_HALF_PI);
}

/* sin(|x| + phase * pi/2) */
HT_INLINE uint64_t ht_wave(ht_format f, uint64_t x, uint64_t phase) {
  if (ht_size_of(f, x) >= ht_infinity(f)) return ht_nan(f);
  uint64_t quarters = 0;
  ht_real r = ht_real_size(f, x);
  if (r.exponent >= 0) r = ht_reduce_by_half_pi(r, &quarters);
  quarters += phase;
  const uint64_t is_cosine = quarters & 1;
  const ht_fixed square = ht_times(r.digits, r.digits);
  const ht_fixed minus_square = -4 * ht_fixed_of((ht_real){square, 2 * r.exponent}, 2);
  const ht_real series = ht_real_of_fixed(ht_polynomial(
      minus_square, ht_inverse_factorials + 1 - is_cosine, 2, ht_is_single(f) ? 7 : 10));
  return ht_rounded(f, is_cosine ? series : ht_real_mul(r, series)) ^
         (quarters & 2 ? ht_sign_bit(f) : 0);
}

HT_INLINE uint64_t ht_soft_sin(ht_format f, uint64_t x) {
  return ht_sign_of(f, x) ^ ht_wave(f, x, 0);
}

HT_INLINE uint64_t ht_soft_cos(ht_format f, uint64_t x) { return ht_wave(f, x, 1); }

/* atan(k / 4) */
static const ht_fixed ht_atan_of_quarters[] __attribute__((unused)) = {
    0, 0xfadbafc96406eb1, 0x1dac670561bb4f69, 0x292f1f464d3dc249, 0x3243f6a8885a308d};

/* atan(t) = atan(c) + atan((t - c) / (1 + tc)), where c is the nearest quarter. */
HT_INLINE uint64_t ht_soft_atan(ht_format f, uint64_t x) {
  if (ht_is_nan(f, x)) return x;
  const int is_steep = ht_size_of(f, x) > ht_one(f);
  const ht_real one = ht_power_of_two(0), size = ht_real_size(f, x);
  const ht_real t = is_steep ? ht_real_div(one, size) : size;
  const int64_t k = (ht_fixed_of(t, 59) + 1) >> 1;
  const ht_real c = ht_normal(k, 60);
  const ht_real rest =
      ht_real_div(ht_real_add(t, ht_negated(c)), ht_real_add(one, ht_real_mul(t, c)));
  const ht_real angle =
      ht_real_add(ht_normal(ht_atan_of_quarters[k], 0), ht_odd_series(f, rest, 1));
  return ht_sign_of(f, x) |
         ht_rounded_size(f, is_steep ? ht_real_add(HT_HALF_PI, ht_negated(angle)) : angle);
}

HT_DEFINE_UNARY(sin)
HT_DEFINE_UNARY(cos)
HT_DEFINE_UNARY(atan)

#endif
