/* Functions of vectors, without branches. All but GELU and the gate are within a few units of the
 * last place for every float, and NaN gives NaN.
 *
 * The coefficients are minimax fits on the stated ranges, found by Lawson's reweighted least
 * squares at Chebyshev nodes. A name ending in _terms lists them from the highest power down. */
#ifndef HT_MATH_VECTORIZED_H
#define HT_MATH_VECTORIZED_H

#include "vector.h"

HT_TARGET_BEGIN

HT_INLINE ht_vec ht_vpolynomial(ht_vec x, const float* terms, int count) {
  ht_vec sum = ht_vsplat(terms[0]);
  HT_UNROLL
  for (int i = 1; i < count; ++i) sum = ht_vfma(sum, x, ht_vsplat(terms[i]));
  return sum;
}

#define HT_VPOLYNOMIAL(x, terms) ht_vpolynomial(x, terms, sizeof(terms) / sizeof(float))

/* Taylor's series of sin(r) / r and of cos(r), in r^2, for |r| <= pi/4. */
static const float ht_sin_terms[]
    __attribute__((unused)) = {1.0f / 362880, -1.0f / 5040, 1.0f / 120, -1.0f / 6, 1.0f};
static const float ht_cos_terms[]
    __attribute__((unused)) = {1.0f / 40320, -1.0f / 720, 1.0f / 24, -1.0f / 2, 1.0f};

HT_INLINE ht_vec ht_vclamp(ht_vec x, float low, float high) {
  return ht_vat_most(ht_vat_least(x, ht_vsplat(low)), ht_vsplat(high));
}

/* 2^(exponent - 127), or 0 for an exponent of 0. Only its low nine bits count. */
HT_INLINE ht_vec ht_vpower_of_two(ht_uvec exponent) { return (ht_vec)(exponent << 23); }

/* Gives the m near 1 for which e^x = m * 2^n, and leaves n + bias in the low bits of `exponent`. */
HT_INLINE ht_vec ht_vexp_mantissa(ht_vec x, float bias, ht_uvec* exponent) {
  /* e^r for |r| <= ln(2) / 2. */
  static const float exp_terms[] = {0.00828920305f, 0.0418981574f, 0.166676536f,
                                    0.499991477f,   0.999999702f,  1.0f};
  /* Floats near 1.5 * 2^23 are whole, so this sum rounds x / ln(2) to an integer. */
  const ht_vec shifter = ht_vsplat(12582912.0f + bias);
  const ht_vec shifted = ht_vfma(x, ht_vsplat(1.44269504f), shifter);
  const ht_vec n = shifted - shifter;
  /* ln(2) is in two parts, the first so short that its product with n is exact. */
  ht_vec r = ht_vfma(n, ht_vsplat(-0.693145751953125f), x);
  r = ht_vfma(n, ht_vsplat(-1.42860682e-6f), r);
  *exponent = (ht_uvec)shifted;
  return HT_VPOLYNOMIAL(r, exp_terms);
}

/* 2^n is applied in two halves, so that results overflow and become denormal as they should. At the
 * lower bound both halves are 0, which spares masked scores the CPU's slow path for underflow. */
HT_FORMULA ht_vec ht_vexp(ht_vec x) {
  ht_uvec exponent;
  const ht_vec mantissa = ht_vexp_mantissa(ht_vclamp(x, -176.0f, 89.0f), 2 * 127, &exponent);
  const ht_uvec half = exponent >> 1;
  return mantissa * ht_vpower_of_two(half) * ht_vpower_of_two(exponent - half);
}

/* e^x / (1 + e^x). Both are scaled by 2^64, so that one power of two serves the whole tail. */
HT_FORMULA ht_vec ht_vsigmoid(ht_vec x) {
  ht_uvec exponent;
  const ht_vec mantissa = ht_vexp_mantissa(ht_vclamp(x, -132.5f, 20.0f), 127 + 64, &exponent);
  const ht_vec scaled = mantissa * ht_vpower_of_two(exponent);
  return scaled / (scaled + 0x1p64f);
}

/* y * sigmoid(x), for SiLU and its kin. e^-x is a power of two times a quotient, so the division
 * that a sigmoid needs anyway does half of a polynomial's work. The relative error is under 1e-6,
 * plus 1e-7 * |x| in the negative tail. Below -88.3 the sigmoid, a denormal, is taken for 0. */
HT_FORMULA ht_vec ht_vgate(ht_vec y, ht_vec x) {
  /* In eighths, which keeps both terms of the quotient below 1, so that neither overflows. */
  const ht_vec shifter = ht_vsplat((12582912.0f + 127) / 8), to_eighths = ht_vsplat(-0.18033688f);
  x = ht_vclamp(x, -88.7f, 20.0f);
  const ht_vec shifted = ht_vfma(x, to_eighths, shifter);
  const ht_vec f = ht_vfma(x, to_eighths, shifter - shifted);
  /* 2^(8 f) = above / below, for |f| <= 1/16. */
  const ht_vec even = ht_vfma(f, f, ht_vsplat(0.391234934f));
  const ht_vec above = ht_vfma(f, ht_vsplat(1.08472681f), even);
  const ht_vec below = ht_vfma(f, ht_vsplat(-1.08472681f), even);
  return y * below / ht_vfma(ht_vpower_of_two((ht_uvec)shifted), above, below);
}

/* Gives the m from sqrt(1/2) to sqrt(2) for which x = m * 2^exponent, if x is positive. */
HT_INLINE ht_vec ht_vlog_mantissa(ht_vec x, ht_vec* exponent) {
  const uint32_t root_half = 0x3f3504f3;
  const ht_ivec denormal = x < 0x1p-126f;
  const ht_uvec above = (ht_uvec)ht_vselect(denormal, x * 0x1p23f, x) - root_half;
  *exponent = __builtin_convertvector(((ht_ivec)above >> 23) - (denormal & 23), ht_vec);
  return (ht_vec)((above & 0x7fffff) + root_half);
}

HT_FORMULA ht_vec ht_vlog(ht_vec x) {
  /* (log(1 + f) - f) / f^2 for 1 + f from sqrt(1/2) to sqrt(2). */
  static const float log_terms[] = {0.0873768106f, -0.143071741f, 0.149165004f, -0.165703952f,
                                    0.199622348f,  -0.250017732f, 0.333339453f, -0.499999911f};
  const ht_vec infinity = ht_vsplat(__builtin_inff());

  ht_vec exponent;
  const ht_vec f = ht_vlog_mantissa(x, &exponent) - 1.0f;
  const ht_vec near_one = ht_vfma(f * f, HT_VPOLYNOMIAL(f, log_terms), f);
  ht_vec y = ht_vfma(exponent, ht_vsplat(0.693147181f), near_one);

  y = ht_vselect(x < infinity, y, x);
  y = ht_vselect(x == 0.0f, -infinity, y);
  return (ht_vec)((ht_ivec)y | (x < 0.0f)); /* A mask's set lanes are NaN. */
}

HT_FORMULA ht_vec ht_vexpm1(ht_vec x) {
  /* Taylor's series, for |x| < 1. */
  static const float terms[] = {1.0f / 3628800, 1.0f / 362880, 1.0f / 40320, 1.0f / 5040,
                                1.0f / 720,     1.0f / 120,    1.0f / 24,    1.0f / 6,
                                1.0f / 2,       1.0f};
  return ht_vselect(ht_vabs(x) < 1.0f, x * HT_VPOLYNOMIAL(x, terms), ht_vexp(x) - 1.0f);
}

HT_FORMULA ht_vec ht_vlog1p(ht_vec x) {
  const ht_vec sum = 1.0f + x, logarithm = ht_vlog(sum);
  const ht_vec rounded_away = (x - (sum - 1.0f)) / sum;
  const ht_ivec is_finite = ht_vabs(logarithm) < __builtin_inff();
  return ht_vselect(sum == 1.0f, x, ht_vselect(is_finite, logarithm + rounded_away, logarithm));
}

/* Brings the angle within pi/8 of zero, by turning back by pi/4 or pi/2. */
HT_FORMULA ht_vec ht_vatan(ht_vec x) {
  /* Taylor's series. */
  static const float terms[] = {1.0f / 17, -1.0f / 15, 1.0f / 13, -1.0f / 11, 1.0f / 9,
                                -1.0f / 7, 1.0f / 5,   -1.0f / 3, 1.0f};
  const ht_vec size = ht_vabs(x), one = ht_vsplat(1);
  const ht_ivec steep = size > 2.41421356f, sloping = size > 0.41421356f;
  const ht_vec t = ht_vselect(steep, -one, ht_vselect(sloping, size - one, size)) /
                   ht_vselect(steep, size, ht_vselect(sloping, size + one, one));
  const ht_vec turned = ht_vselect(steep, ht_vsplat(1.57079633f),
                                   ht_vselect(sloping, ht_vsplat(0.785398163f), ht_vsplat(0)));
  const ht_vec angle = ht_vfma(t, HT_VPOLYNOMIAL(t * t, terms), turned);
  return (ht_vec)((ht_ivec)angle | ((ht_ivec)x & INT32_MIN));
}

/* tanh and erf are x p(x^2) / q(x^2). Each quotient passes 1 just beyond the range of its fit. */

HT_FORMULA ht_vec ht_vtanh(ht_vec x) {
  /* For |x| <= 9. */
  static const float p_terms[] = {1.34198336e-8f, 2.06612709e-5f, 0.00349899658f, 0.133839807f,
                                  1.0f};
  static const float q_terms[] = {7.80473414e-7f, 0.00032910392f, 0.0258902083f, 0.467173022f,
                                  1.0f};
  x = ht_vclamp(x, -10.0f, 10.0f);
  const ht_vec square = x * x;
  return ht_vclamp(x * HT_VPOLYNOMIAL(square, p_terms) / HT_VPOLYNOMIAL(square, q_terms), -1, 1);
}

HT_FORMULA ht_vec ht_verf(ht_vec x) {
  /* For |x| <= 3.9. */
  static const float p_terms[] = {2.07041137e-6f, 0.000284564249f, 0.00371657545f,
                                  0.0526018091f,  0.189160366f,    1.12837917f};
  static const float q_terms[] = {3.82844339e-5f, 0.00115206027f, 0.0148710472f,
                                  0.113610098f,   0.500971979f,   1.0f};
  x = ht_vclamp(x, -4.25f, 4.25f);
  const ht_vec square = x * x;
  return ht_vclamp(x * HT_VPOLYNOMIAL(square, p_terms) / HT_VPOLYNOMIAL(square, q_terms), -1, 1);
}

/* x (1 + erf(x / sqrt(2))) / 2 = max(x, 0) - |x| Q(|x|), where Q is the tail of the normal
 * distribution. Apart from rounding the result, the error is about 1e-6 * min(|x|, 1), and in the
 * negative tail under 1e-8 plus 1e-4 of the result. */
HT_FORMULA ht_vec ht_vgelu(ht_vec x) {
  /* Q^(1/16), which is nearly a polynomial, for |x| <= 5.5. The fit falls on to nearly 0 at 7.5. */
  static const float root_terms[] = {5.01868328e-7f,  -6.98728263e-6f, -8.72617147e-6f,
                                     0.000597806997f, -0.00127064378f, -0.0178514123f,
                                     -0.0477546379f,  0.957603276f};
  const ht_vec size = ht_vat_most(ht_vabs(x), ht_vsplat(7.5f));
  ht_vec tail = HT_VPOLYNOMIAL(size, root_terms);
  HT_UNROLL
  for (int squaring = 0; squaring < 4; ++squaring) tail *= tail;
  /* This max(x, 0) makes minus infinity NaN, as the formula does. */
  return ht_vfma(-size, tail, ht_vat_most(x + ht_vabs(x), ht_vabs(x)));
}

HT_TARGET_END

#endif
