/* AVX-512's lanes and register tiles, in AVX2 instructions. It is slow, and exists so that the
 * 16-lane kernels can be tested on CPUs that lack AVX-512. */
#ifndef HT_ISA_AVX2X2_H
#define HT_ISA_AVX2X2_H

#include "x86.h"

/* These vectors fit no register, which matters only to functions that others could call. */
#pragma GCC diagnostic ignored "-Wpsabi"

#define HT_LANES 16
#define HT_TARGET_BEGIN HT_SWITCH_ISA("avx2,fma")
#define HT_TARGET_END HT_RESTORE_ISA

HT_FUNCTION int ht_cpu_has_isa(void) { return ht_x86_has_avx2(); }

HT_TARGET_BEGIN

typedef float ht_vec __attribute__((vector_size(64), aligned(32)));
typedef int32_t ht_ivec __attribute__((vector_size(64), aligned(32)));

typedef float ht_half_vec __attribute__((vector_size(32)));
typedef union {
  ht_vec whole;
  ht_half_vec half[2];
} ht_halves;

#if __has_builtin(__builtin_elementwise_fma) && __has_builtin(__builtin_elementwise_sqrt)
#define HT_HALF_FMA __builtin_elementwise_fma
#define HT_HALF_SQRT __builtin_elementwise_sqrt
#else
#define HT_HALF_FMA __builtin_ia32_vfmaddps256
#define HT_HALF_SQRT __builtin_ia32_sqrtps256
#endif

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) {
  ht_halves x = {a}, y = {b}, z = {c};
  z.half[0] = HT_HALF_FMA(x.half[0], y.half[0], z.half[0]);
  z.half[1] = HT_HALF_FMA(x.half[1], y.half[1], z.half[1]);
  return z.whole;
}

HT_INLINE ht_vec ht_vsqrt(ht_vec v) {
  ht_halves x = {v};
  x.half[0] = HT_HALF_SQRT(x.half[0]);
  x.half[1] = HT_HALF_SQRT(x.half[1]);
  return x.whole;
}

HT_TARGET_END

#endif
