/* What libm would give, as ht_NAME_f32 and ht_NAME_f64. Doubles are good to 1e-14 of the result.
 * Floats go through them, where there are vectors for the hot loops to use instead. */
#ifndef HT_MATH_SCALAR_H
#define HT_MATH_SCALAR_H

#include "math/exact.h"
#include "math/exponential.h"
#include "math/single.h"
#include "math/trigonometric.h"

HT_FUNCTION float ht_rem_f32(float a, float b) { return (float)ht_rem_f64(a, b); }
HT_FUNCTION float ht_pow_f32(float a, float b) { return (float)ht_pow_f64(a, b); }

#if HT_LANES > 1
HT_FUNCTION float ht_floor_f32(float x) { return (float)ht_floor_f64(x); }
HT_FUNCTION float ht_ceil_f32(float x) { return (float)ht_ceil_f64(x); }
HT_FUNCTION float ht_round_f32(float x) { return (float)ht_round_f64(x); }
HT_FUNCTION float ht_exp_f32(float x) { return (float)ht_exp_f64(x); }
HT_FUNCTION float ht_expm1_f32(float x) { return (float)ht_expm1_f64(x); }
HT_FUNCTION float ht_log_f32(float x) { return (float)ht_log_f64(x); }
HT_FUNCTION float ht_log1p_f32(float x) { return (float)ht_log1p_f64(x); }
HT_FUNCTION float ht_sin_f32(float x) { return (float)ht_sin_f64(x); }
HT_FUNCTION float ht_cos_f32(float x) { return (float)ht_cos_f64(x); }
HT_FUNCTION float ht_atan_f32(float x) { return (float)ht_atan_f64(x); }
HT_FUNCTION float ht_tanh_f32(float x) { return (float)ht_tanh_f64(x); }
HT_FUNCTION float ht_erf_f32(float x) { return (float)ht_erf_f64(x); }
HT_FUNCTION float ht_sigmoid_f32(float x) { return (float)ht_sigmoid_f64(x); }
#endif

#endif
