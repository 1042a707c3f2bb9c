/* Functions of vectors that need more than a float's precision on the way. Like those of
 * math/vectorized.h, they are within a few units of the last place for every float. */
#ifndef HT_MATH_VECTORIZED_WIDE_H
#define HT_MATH_VECTORIZED_WIDE_H

#include "math/scalar.h"
#include "math/vectorized.h"

HT_TARGET_BEGIN

HT_INLINE ht_vec ht_vor(ht_vec a, ht_vec b) { return (ht_vec)((ht_ivec)a | (ht_ivec)b); }
HT_DEFINE_REDUCTION(ht_vreduce_or, ht_vor)

/* sin(x + ahead * pi/2), for an `ahead` of 0 or 1. Huge angles are left to the scalar functions. */
HT_INLINE ht_vec ht_vsin_ahead(ht_vec x, unsigned ahead) {
  /* pi/2 in parts, all but the last so short that their products with n are exact. */
  static const float parts[] = {0x1.92p+0f, 0x1.fb4p-12f, 0x1.444p-24f, 0x1.68c234p-39f};
  const ht_vec size = ht_vabs(x), shifter = ht_vsplat(12582912.0f);
  const ht_vec shifted = ht_vfma(size, ht_vsplat(0.636619772f), shifter), n = shifted - shifter;
  ht_vec r = size;
  HT_UNROLL
  for (int i = 0; i < 4; ++i) r = ht_vfma(n, ht_vsplat(-parts[i]), r);

  const ht_uvec quarters = (ht_uvec)shifted + ahead;
  const ht_uvec sign = (quarters << 30 ^ (ahead ? (ht_uvec){0} : (ht_uvec)x)) & 0x80000000u;
  ht_vec y = ht_vselect((quarters & 1) != 0, HT_VPOLYNOMIAL(r * r, ht_cos_terms),
                        HT_VPOLYNOMIAL(r * r, ht_sin_terms) * r);
  y = (ht_vec)((ht_uvec)y ^ sign);

  const ht_ivec huge = HT_LANES == 1 ? ~(ht_ivec){0} : size > 8192.0f;
  if (ht_bits_of_f32(ht_vreduce_or((ht_vec)huge)) == 0) return y;
  HT_NO_UNROLL
  for (int lane = 0; lane < HT_LANES; ++lane) {
    if (huge[lane]) y[lane] = ahead ? ht_cos_f32(x[lane]) : ht_sin_f32(x[lane]);
  }
  return y;
}

HT_FUNCTION ht_vec ht_vsin(ht_vec x) { return ht_vsin_ahead(x, 0); }
HT_FUNCTION ht_vec ht_vcos(ht_vec x) { return ht_vsin_ahead(x, 1); }

/* e^(y log x) for x >= 0. It works in doubles, so that a power that is a float comes out exact. */
HT_INLINE ht_vec ht_vpow_of_size(ht_vec x, ht_vec y) {
  typedef double doubles __attribute__((vector_size(2 * sizeof(ht_vec))));
#define HT_WIDEN(v) __builtin_convertvector(v, doubles)
  const double log_of_two = 0.6931471805599453;
  const ht_vec infinity = ht_vsplat(__builtin_inff());
  ht_vec exponent;
  const doubles m = HT_WIDEN(ht_vlog_mantissa(x, &exponent));
  /* log(m) = 2 atanh(s), by its series. */
  const doubles s = (m - 1.0) / (m + 1.0), z = s * s;
  doubles series = 2.0 / 11 + z * (2.0 / 13);
  HT_UNROLL
  for (int odd = 9; odd > 0; odd -= 2) series = 2.0 / odd + z * series;
  const doubles power = HT_WIDEN(y) * (HT_WIDEN(exponent) * log_of_two + s * series);

  /* e^power = e^r * 2^n, with 2^n in two halves. */
  const ht_vec shifter = ht_vsplat(12582912.0f + 2 * 127);
  const ht_vec rough = __builtin_convertvector(power, ht_vec);
  const ht_vec shifted = ht_vfma(rough, ht_vsplat(1.44269504f), shifter);
  const ht_uvec n = (ht_uvec)shifted, half = n >> 1;
  const doubles r = power - HT_WIDEN(shifted - shifter) * log_of_two;
  doubles result = 1.0 + r * (1.0 / 9);
  HT_UNROLL
  for (int term = 8; term > 0; --term) result = 1.0 + r * (1.0 / term) * result;
  result *= HT_WIDEN(ht_vpower_of_two(half)) * HT_WIDEN(ht_vpower_of_two(n - half));
#undef HT_WIDEN

  const ht_vec far =
      ht_vselect((x > 0.0f) & (x < infinity), rough, y * ht_vselect(x == 0.0f, -infinity, x));
  return ht_vselect(ht_vabs(far) < 120.0f, __builtin_convertvector(result, ht_vec),
                    ht_vat_least(far * infinity, ht_vsplat(0)));
}

HT_FUNCTION ht_vec ht_vpow(ht_vec x, ht_vec y) {
  const ht_ivec whole = ht_vround(y) == y, odd = whole & (ht_vround(y * 0.5f) * 2.0f != y);
  const ht_ivec undefined = (x < 0.0f) & (x > -__builtin_inff()) & ~whole;
  const ht_vec size =
      ht_vselect((ht_vabs(x) == 1.0f) | (y == 0.0f), ht_vsplat(1), ht_vpow_of_size(ht_vabs(x), y));
  return (ht_vec)((ht_ivec)size | ((ht_ivec)x & odd & INT32_MIN) | undefined);
}

HT_TARGET_END

#endif
