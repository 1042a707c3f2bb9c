/* The functions of doubles that have one right answer, and what the others are built from. */
#ifndef HT_MATH_EXACT_H
#define HT_MATH_EXACT_H

#include "floats.h"

#define HT_INFINITY __builtin_inf()
#define HT_NAN __builtin_nan("")

HT_INLINE int ht_has_sign_bit(double x) { return (int)(ht_bits_of_f64(x) >> 63); }

HT_INLINE double ht_with_sign_of(double size, double x) {
  return ht_has_sign_bit(x) ? -size : size;
}

/* 2^n, for n from -1022 to 1023. */
HT_INLINE double ht_power_of_two(int n) { return ht_f64_of_bits((uint64_t)(n + 1023) << 52); }

/* Gives the m in [1, 2) for which x = m * 2^exponent. x is positive and finite. */
HT_FUNCTION double ht_mantissa(double x, int* exponent) {
  const int denormal = x < 0x1p-1022;
  const uint64_t bits = ht_bits_of_f64(denormal ? x * 0x1p52 : x);
  *exponent = (int)(bits >> 52) - 1023 - 52 * denormal;
  return ht_f64_of_bits((bits & 0xfffffffffffff) | ht_bits_of_f64(1));
}

/* Ties go to even. From 2^52 on doubles are whole, so adding that drops the fraction. */
HT_FUNCTION double ht_round_f64(double x) {
  const double size = ht_abs_f64(x);
  return size < 0x1p52 ? ht_with_sign_of(size + 0x1p52 - 0x1p52, x) : x;
}

HT_FUNCTION double ht_floor_f64(double x) {
  const double nearest = ht_round_f64(x);
  return nearest > x ? nearest - 1 : nearest;
}

HT_FUNCTION double ht_ceil_f64(double x) { return -ht_floor_f64(-x); }

/* Long division. Every subtraction is exact, because its operands are within a factor of two. */
HT_FUNCTION double ht_rem_f64(double a, double b) {
  const double divisor = ht_abs_f64(b);
  double rest = ht_abs_f64(a), multiple = divisor;
  if (!(rest < HT_INFINITY && divisor > 0)) return HT_NAN;
  if (rest < divisor) return a;
  while (multiple * 2 <= rest) multiple *= 2;
  for (; multiple >= divisor; multiple /= 2) {
    if (rest >= multiple) rest -= multiple;
  }
  return ht_with_sign_of(rest, a);
}

/* Digit by digit, for CPUs whose instruction we do not name. */
HT_FUNCTION double ht_portable_sqrt(double x) {
  if (x < 0) return HT_NAN;
  if (!(x > 0 && x < HT_INFINITY)) return x;
  int exponent;
  const double mantissa = ht_mantissa(x, &exponent);
  const int odd = exponent & 1;
  /* Both have 53 bits after the point. `rest` is mantissa - root^2, doubled at every step. */
  uint64_t rest = (uint64_t)(mantissa * 0x1p53) << odd, root = 0;
  for (uint64_t bit = (uint64_t)1 << 53; bit != 0; bit >>= 1, rest <<= 1) {
    if (rest >= 2 * root + bit) {
      rest -= 2 * root + bit;
      root += bit;
    }
  }
  /* A square root is never half way between two doubles, so its last bit decides the rounding. */
  return (double)((root + 1) >> 1) * ht_power_of_two((exponent - odd) / 2 - 52);
}

/* __builtin_sqrt() would call libm to set errno. */
HT_INLINE double ht_sqrt_f64(double x) {
#if defined(__x86_64__) && __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(x);
#elif defined(__x86_64__)
  typedef double pair __attribute__((vector_size(16)));
  return __builtin_ia32_sqrtpd((pair){x, x})[0];
#elif defined(__aarch64__)
  __asm__("fsqrt %d0, %d0" : "+w"(x));
  return x;
#elif defined(__arm__) && defined(__ARM_FP) && (__ARM_FP & 8)
  __asm__("vsqrt.f64 %P0, %P0" : "+w"(x));
  return x;
#elif defined(__riscv_fsqrt) && __riscv_flen >= 64
  __asm__("fsqrt.d %0, %0" : "+f"(x));
  return x;
#elif defined(__wasm__)
  return __builtin_sqrt(x); /* Here it sets none. */
#else
  return ht_portable_sqrt(x);
#endif
}

HT_INLINE float ht_sqrt_f32(float x) {
#if defined(__arm__) && defined(__ARM_FP)
  __asm__("vsqrt.f32 %0, %0" : "+t"(x));
  return x;
#elif defined(__riscv_fsqrt)
  __asm__("fsqrt.s %0, %0" : "+f"(x));
  return x;
#else
  return (float)ht_sqrt_f64(x);
#endif
}

#endif
