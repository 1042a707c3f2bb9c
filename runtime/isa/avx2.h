/* x86-64 with AVX2 and FMA. vector.h says what each function does. */
#ifndef HT_ISA_AVX2_H
#define HT_ISA_AVX2_H

#include "x86.h"

#define HT_LANES 8
#define HT_TARGET_BEGIN HT_SWITCH_ISA("avx2,fma")
#define HT_TARGET_END HT_RESTORE_ISA
#define HT_ISA_HAS_SELECT
#define HT_ISA_HAS_ACCUMULATE
#define HT_ISA_HAS_BOUNDS
#define HT_ISA_HAS_ROUNDING
#define HT_ISA_HAS_PARTIAL_ACCESS
#define HT_ISA_HAS_DOT_PAIRS

#ifndef HT_ISA_HAS_MIXED_QUADS /* Or isa/avx_vnni.h has said otherwise. */
HT_FUNCTION int ht_cpu_has_isa(void) { return ht_x86_has_avx2(); }
#endif

HT_TARGET_BEGIN

typedef float ht_vec __attribute__((vector_size(32)));
typedef int32_t ht_ivec __attribute__((vector_size(32)));

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) {
#if __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#else
  return __builtin_ia32_vfmaddps256(a, b, c);
#endif
}

HT_INLINE ht_vec ht_vaccumulate(ht_vec sum, ht_vec a, ht_vec b) {
  HT_X86_ACCUMULATE(sum, a, b);
  return sum;
}

HT_INLINE ht_vec ht_vsqrt(ht_vec x) {
#if __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(x);
#else
  return __builtin_ia32_sqrtps256(x);
#endif
}

HT_INLINE ht_vec ht_vselect(ht_ivec mask, ht_vec a, ht_vec b) {
  return __builtin_ia32_blendvps256(b, a, (ht_vec)mask);
}

HT_INLINE ht_vec ht_vat_least(ht_vec x, ht_vec bound) { return __builtin_ia32_maxps256(bound, x); }
HT_INLINE ht_vec ht_vat_most(ht_vec x, ht_vec bound) { return __builtin_ia32_minps256(bound, x); }

HT_INLINE ht_vec ht_vround(ht_vec x) { return __builtin_ia32_roundps256(x, HT_X86_TO_EVEN); }
HT_INLINE ht_vec ht_vfloor(ht_vec x) { return __builtin_ia32_roundps256(x, HT_X86_DOWN); }
HT_INLINE ht_vec ht_vceil(ht_vec x) { return __builtin_ia32_roundps256(x, HT_X86_UP); }

HT_INLINE ht_vec ht_vload_partial(const float* p, ht_index count) {
  const ht_ivec lanes = {0, 1, 2, 3, 4, 5, 6, 7};
  return __builtin_ia32_maskloadps256((const void*)p, lanes < (int32_t)count);
}

/* In pieces, because a masked store takes AMD's cores some twenty cycles. */
HT_INLINE void ht_vstore_partial(float* p, ht_vec v, ht_index count) {
  typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
  quad rest = {v[0], v[1], v[2], v[3]};
  if (count & 4) {
    *(quad*)p = rest;
    rest = (quad){v[4], v[5], v[6], v[7]};
    p += 4;
  }
  if (count & 2) {
    p[0] = rest[0];
    p[1] = rest[1];
    rest[0] = rest[2];
    p += 2;
  }
  if (count & 1) p[0] = rest[0];
}

HT_INLINE ht_ivec ht_idot_pairs(ht_ivec a, ht_ivec b) {
  typedef int16_t pairs __attribute__((vector_size(32)));
  return __builtin_ia32_pmaddwd256((pairs)a, (pairs)b);
}

HT_TARGET_END

#endif
