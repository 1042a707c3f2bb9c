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
#define HT_ISA_HAS_ORDERED_INTEGERS
#define HT_ISA_HAS_TRUNCATION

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

/* NaN and what does not fit give INT32_MIN. */
HT_INLINE ht_ivec ht_itruncate(ht_vec x) { return __builtin_ia32_cvttps2dq256(x); }

/* A bit for each lane whose first or last two bytes add up to more than 256. */
HT_INLINE unsigned ht_lanes_with_large_pairs(const void* bytes) {
  typedef uint16_t pairs __attribute__((vector_size(32), aligned(1), may_alias));
  const pairs v = *(const pairs*)bytes;
  return (unsigned)__builtin_ia32_movmskps256(
      (ht_vec)((ht_ivec)((v & 0xff) + (v >> 8) > 256) != 0));
}

/* For kernels/pair_tile.h. These stay in the order that they are written in. */

typedef int32_t ht_stored_ivec __attribute__((vector_size(32), aligned(1), may_alias));

HT_INLINE ht_ivec ht_iload_in_order(const void* p) {
  ht_ivec v;
  __asm__ volatile("vmovdqu {%1, %0|%0, %1}" : "=x"(v) : "m"(*(const ht_stored_ivec*)p));
  return v;
}

HT_INLINE ht_ivec ht_isplat_in_order(const void* p) {
  typedef int32_t word __attribute__((may_alias));
  ht_ivec v;
  __asm__ volatile("vpbroadcastd {%1, %0|%0, %1}" : "=x"(v) : "m"(*(const word*)p));
  return v;
}

HT_INLINE void ht_iadd_in_order(ht_ivec* sum, ht_ivec v) {
  __asm__ volatile("vpaddd {%1, %0, %0|%0, %0, %1}" : "+x"(*sum) : "x"(v));
}

/* Sums the products in each lane of a and b. A lane holds two int16, or else four bytes: unsigned
 * ones in a and signed ones in b, of which each two products saturate at 16 bits. */
#define HT_DEFINE_DOT_IN_ORDER(name, type, operand)                                     \
  HT_INLINE ht_ivec name(ht_ivec a, type b, ht_index is_wide) {                         \
    const ht_ivec ones = (ht_ivec){0} + 0x10001;                                        \
    ht_ivec v;                                                                          \
    if (is_wide) {                                                                      \
      __asm__ volatile("vpmaddwd {%2, %1, %0|%0, %1, %2}" : "=x"(v) : "x"(a), operand); \
      return v;                                                                         \
    }                                                                                   \
    __asm__ volatile("vpmaddubsw {%2, %1, %0|%0, %1, %2}" : "=x"(v) : "x"(a), operand); \
    __asm__ volatile("vpmaddwd {%1, %0, %0|%0, %0, %1}" : "+x"(v) : "x"(ones));         \
    return v;                                                                           \
  }
HT_DEFINE_DOT_IN_ORDER(ht_idot_in_order, ht_ivec, "x"(b))
HT_DEFINE_DOT_IN_ORDER(ht_idot_stored_in_order, const void*, "m"(*(const ht_stored_ivec*)b))

HT_TARGET_END

#endif
