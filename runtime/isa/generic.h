/* Any CPU: four lanes, in nothing but the compiler's vector extensions. */
#ifndef HT_ISA_GENERIC_H
#define HT_ISA_GENERIC_H

#include "base.h"

#define HT_LANES 4
#define HT_TARGET_BEGIN
#define HT_TARGET_END

HT_FUNCTION int ht_cpu_has_isa(void) { return 1; }

typedef float ht_vec __attribute__((vector_size(16)));
typedef int32_t ht_ivec __attribute__((vector_size(16)));

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) { return a * b + c; }

/* The compiler's own square root may call libm. Newton's method in double precision comes close
 * enough to round to the same float. */
HT_FUNCTION float ht_newton_sqrt(float x) {
  union {
    double value;
    uint64_t bits;
  } root = {x};
  if (x < 0) return __builtin_nanf("");
  if (!(x > 0 && x < __builtin_inff())) return x;
  root.bits = (root.bits >> 1) + ((uint64_t)1023 << 51); /* Halves the exponent. */
  for (int step = 0; step < 4; ++step) root.value = (root.value + x / root.value) / 2;
  return (float)root.value;
}

HT_INLINE ht_vec ht_vsqrt(ht_vec x) {
  for (int lane = 0; lane < HT_LANES; ++lane) x[lane] = ht_newton_sqrt(x[lane]);
  return x;
}

#endif
