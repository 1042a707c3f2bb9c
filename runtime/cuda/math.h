/* ht_NAME_f32 and ht_NAME_f64, from CUDA's own library. None is of its fast, inexact kind. */
#ifndef HT_CUDA_MATH_H
#define HT_CUDA_MATH_H

#include <math.h>

#include "cuda/base.h"

#define HT_DEFINE_UNARY(name, function)                               \
  HT_DEVICE float ht_##name##_f32(float x) { return function##f(x); } \
  HT_DEVICE double ht_##name##_f64(double x) { return function(x); }

#define HT_DEFINE_BINARY(name, function)                                          \
  HT_DEVICE float ht_##name##_f32(float a, float b) { return function##f(a, b); } \
  HT_DEVICE double ht_##name##_f64(double a, double b) { return function(a, b); }

HT_DEFINE_UNARY(floor, floor)
HT_DEFINE_UNARY(ceil, ceil)
HT_DEFINE_UNARY(round, rint)
HT_DEFINE_UNARY(sqrt, sqrt)
HT_DEFINE_UNARY(exp, exp)
HT_DEFINE_UNARY(expm1, expm1)
HT_DEFINE_UNARY(log, log)
HT_DEFINE_UNARY(log1p, log1p)
HT_DEFINE_UNARY(sin, sin)
HT_DEFINE_UNARY(cos, cos)
HT_DEFINE_UNARY(atan, atan)
HT_DEFINE_UNARY(tanh, tanh)
HT_DEFINE_UNARY(erf, erf)
HT_DEFINE_BINARY(rem, fmod)
HT_DEFINE_BINARY(pow, pow)

/* The exponent is never positive, so a tiny result does not vanish in an overflow. */
#define HT_DEFINE_SIGMOID(f, F)                 \
  HT_DEVICE F ht_sigmoid_##f(F x) {             \
    const F small = ht_exp_##f(-ht_abs_##f(x)); \
    return (x < 0 ? small : 1) / (1 + small);   \
  }

HT_DEFINE_SIGMOID(f32, float)
HT_DEFINE_SIGMOID(f64, double)

HT_DEVICE float ht_gelu_f32(float x) { return 0.5f * x * (1.0f + erff(x * 0.70710678f)); }

#endif
