/* What every x86-64 has. vector.h says what each function does. */
#ifndef HT_ISA_SSE2_H
#define HT_ISA_SSE2_H

#include "base.h"

#define HT_LANES 4
#define HT_TARGET_BEGIN
#define HT_TARGET_END
#define HT_ISA_HAS_DOT_PAIRS
#define HT_ISA_HAS_BOUNDS

HT_FUNCTION int ht_cpu_has_isa(void) { return 1; }

typedef float ht_vec __attribute__((vector_size(16)));
typedef int32_t ht_ivec __attribute__((vector_size(16)));

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) { return a * b + c; }

HT_INLINE ht_vec ht_vsqrt(ht_vec x) {
#if __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(x);
#else
  return __builtin_ia32_sqrtps(x);
#endif
}

HT_INLINE ht_vec ht_vat_least(ht_vec x, ht_vec bound) { return __builtin_ia32_maxps(bound, x); }
HT_INLINE ht_vec ht_vat_most(ht_vec x, ht_vec bound) { return __builtin_ia32_minps(bound, x); }

HT_INLINE ht_ivec ht_idot_pairs(ht_ivec a, ht_ivec b) {
  typedef int16_t pairs __attribute__((vector_size(16)));
  return __builtin_ia32_pmaddwd128((pairs)a, (pairs)b);
}

#endif
