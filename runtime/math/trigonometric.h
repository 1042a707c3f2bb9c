/* sin, cos and atan of doubles. */
#ifndef HT_MATH_TRIGONOMETRIC_H
#define HT_MATH_TRIGONOMETRIC_H

#include "math/exact.h"
#include "math/series.h"

#define HT_PI 3.141592653589793

/* The 32 bits of 2 / pi whose first is worth 2^-place, for a place from -63 to 1152. */
HT_FUNCTION uint32_t ht_bits_of_two_over_pi(int place) {
  static const uint32_t words[] = {
      0x00000000, 0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599,
      0x3c439041, 0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c,
      0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639,
      0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f,
      0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7,
      0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046};
  const int word = (place + 63) / 32, shift = (place + 63) % 32;
  return (uint32_t)(((uint64_t)words[word] << 32 | words[word + 1]) >> (32 - shift));
}

/* Gives the r in [-pi/4, pi/4] for which x = r + quarters * pi/2, modulo a turn. x is finite and
 * above pi/4. As Payne and Hanek showed, x * 2/pi needs only a window of the bits of 2/pi: earlier
 * ones make whole turns, and later ones are too small to matter. */
HT_FUNCTION double ht_reduce_angle(double x, unsigned* quarters) {
  enum { words = 6 };
  int exponent;
  const uint64_t digits = (uint64_t)(ht_mantissa(x, &exponent) * 0x1p52);

  /* In quarter turns, with two bits before the point. The most significant word is first. */
  uint32_t product[words];
  uint64_t carry = 0;
  for (int i = words - 1; i >= 0; --i) {
    const uint64_t factor = ht_bits_of_two_over_pi(exponent - 53 + 32 * i);
    const uint64_t low = factor * (uint32_t)digits + (uint32_t)carry;
    product[i] = (uint32_t)low;
    carry = (carry >> 32) + (low >> 32) + factor * (digits >> 32);
  }

  *quarters = (product[0] + (1u << 29)) >> 30;
  double rest = (int32_t)(product[0] - (*quarters << 30));
  for (int i = 1; i < words; ++i) rest = rest * 0x1p32 + product[i];
  return rest * ht_power_of_two(2 - 32 * words) * (HT_PI / 2);
}

/* sin(x + ahead * pi/2), for x >= 0. */
HT_FUNCTION double ht_sin_ahead(double x, unsigned ahead) {
  if (!(x < HT_INFINITY)) return HT_NAN;
  unsigned quarters = 0;
  const double r = x > HT_PI / 4 ? ht_reduce_angle(x, &quarters) : x;
  quarters += ahead;
  const double y = quarters & 1 ? ht_factorial_series(-r * r, 0, 2, 16)
                                : ht_factorial_series(-r * r, 1, 2, 17) * r;
  return quarters & 2 ? -y : y;
}

HT_FUNCTION double ht_sin_f64(double x) {
  return ht_with_sign_of(ht_sin_ahead(ht_abs_f64(x), 0), x);
}

HT_FUNCTION double ht_cos_f64(double x) { return ht_sin_ahead(ht_abs_f64(x), 1); }

/* Brings the angle within pi/12 of zero, by reflecting about pi/4 and turning back by pi/6. */
HT_FUNCTION double ht_atan_f64(double x) {
  const double root_three = 1.7320508075688772, size = ht_abs_f64(x);
  const int reflected = size > 1;
  double t = reflected ? 1 / size : size;
  const int turned = t > 2 - root_three;
  if (turned) t = (t * root_three - 1) / (t + root_three);
  double angle = t + t * ht_odd_reciprocal_series(-t * t, 15);
  if (turned) angle += HT_PI / 6;
  return ht_with_sign_of(reflected ? HT_PI / 2 - angle : angle, x);
}

#endif
