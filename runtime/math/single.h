/* The functions of math/scalar.h for a processor without vectors, where every loop uses them and
 * doubles may be software. They use floats alone, and are within a few units of the last place. */
#ifndef HT_MATH_SINGLE_H
#define HT_MATH_SINGLE_H

#include "math/trigonometric.h"
#include "math/vectorized.h"

#if HT_LANES == 1

HT_FUNCTION float ht_floor_f32(float x) { return ht_vfloor(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_ceil_f32(float x) { return ht_vceil(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_round_f32(float x) { return ht_vround(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_exp_f32(float x) { return ht_vexp(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_log_f32(float x) { return ht_vlog(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_expm1_f32(float x) { return ht_vexpm1(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_log1p_f32(float x) { return ht_vlog1p(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_atan_f32(float x) { return ht_vatan(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_tanh_f32(float x) { return ht_vtanh(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_erf_f32(float x) { return ht_verf(ht_vsplat(x))[0]; }
HT_FUNCTION float ht_sigmoid_f32(float x) { return ht_vsigmoid(ht_vsplat(x))[0]; }

#define HT_POLYNOMIAL(x, terms) HT_VPOLYNOMIAL(ht_vsplat(x), terms)[0]

HT_INLINE float ht_negate_if_negative(float y, float x) { return ht_bits_of_f32(x) >> 31 ? -y : y; }

/* As ht_reduce_angle(), with the shorter window that a float needs. */
HT_FUNCTION float ht_reduce_angle_f32(float x, unsigned* quarters) {
  const uint32_t bits = ht_bits_of_f32(x);
  const uint64_t digits = (bits & 0x7fffff) | 0x800000;
  const int place = (int)(bits >> 23) - 127 - 24;

  /* In quarter turns, with two bits before the point. */
  const uint64_t product = (digits * ht_bits_of_two_over_pi(place) << 32) +
                           digits * ht_bits_of_two_over_pi(place + 32) +
                           (digits * ht_bits_of_two_over_pi(place + 64) >> 32);
  *quarters = (unsigned)((product + ((uint64_t)1 << 61)) >> 62);
  const int64_t rest = (int64_t)(product << 2);
  const uint64_t size = rest < 0 ? 0 - (uint64_t)rest : (uint64_t)rest;
  const float angle = ((float)(uint32_t)(size >> 32) + (float)(uint32_t)size * 0x1p-32f) *
                      (float)(HT_PI / 2 * 0x1p-32);
  return rest < 0 ? -angle : angle;
}

/* sin(x + ahead * pi/2), for x >= 0. */
HT_FUNCTION float ht_sin_ahead_f32(float x, unsigned ahead) {
  if (!(x < __builtin_inff())) return __builtin_nanf("");
  unsigned quarters = 0;
  const float r = x > (float)(HT_PI / 4) ? ht_reduce_angle_f32(x, &quarters) : x;
  quarters += ahead;
  const float y =
      quarters & 1 ? HT_POLYNOMIAL(r * r, ht_cos_terms) : HT_POLYNOMIAL(r * r, ht_sin_terms) * r;
  return quarters & 2 ? -y : y;
}

HT_FUNCTION float ht_sin_f32(float x) {
  return ht_negate_if_negative(ht_sin_ahead_f32(ht_abs_f32(x), 0), x);
}

HT_FUNCTION float ht_cos_f32(float x) { return ht_sin_ahead_f32(ht_abs_f32(x), 1); }

#endif

#endif
