/* x86-64 with AVX-512 F, DQ, BW and VL. vector.h says what each function does. */
#ifndef HT_ISA_AVX512_H
#define HT_ISA_AVX512_H

#include "x86.h"

#define HT_LANES 16
#define HT_ISA_HAS_DOT_PAIRS
#define HT_ISA_HAS_ACCUMULATE
#define HT_ISA_HAS_BOUNDS
#define HT_ISA_HAS_ROUNDING
#define HT_ISA_HAS_PARTIAL_ACCESS

/* Clang 18 to 21 have 512-bit registers as a feature apart, and every Clang splits vectors in two
 * for CPUs that are tuned to prefer 256 bits, unless it is told their width. */
#if defined(__clang__) && __clang_major__ >= 18 && __clang_major__ <= 21
#define HT_AVX512_FEATURES "avx2,fma,avx512f,avx512dq,avx512bw,avx512vl,evex512"
#else
#define HT_AVX512_FEATURES "avx2,fma,avx512f,avx512dq,avx512bw,avx512vl"
#endif
#define HT_AVX512_BEGIN(features) HT_SWITCH_ISA(features)
#ifdef __clang__
#define HT_TARGET_BEGIN               \
  HT_AVX512_BEGIN(HT_AVX512_FEATURES) \
  HT_PRAGMA(clang attribute push(__attribute__((min_vector_width(512))), apply_to = function))
#define HT_TARGET_END HT_RESTORE_ISA HT_RESTORE_ISA
#else
#define HT_TARGET_BEGIN HT_AVX512_BEGIN(HT_AVX512_FEATURES)
#define HT_TARGET_END HT_RESTORE_ISA
#endif

#define HT_AVX512_ALL_LANES (-1)
#define HT_AVX512_CURRENT_ROUNDING 4

/* GCC has only the masked form of some instructions, and Clang only the plain one. */
#ifdef __clang__
#define HT_AVX512(name, ...) __builtin_ia32_##name##ps512(__VA_ARGS__, HT_AVX512_CURRENT_ROUNDING)
#else
#define HT_AVX512(name, ...)                                                       \
  __builtin_ia32_##name##ps512_mask(__VA_ARGS__, (ht_vec){0}, HT_AVX512_ALL_LANES, \
                                    HT_AVX512_CURRENT_ROUNDING)
#endif
#define HT_AVX512_ROUND(x, mode) \
  __builtin_ia32_rndscaleps_mask(x, mode, x, HT_AVX512_ALL_LANES, HT_AVX512_CURRENT_ROUNDING)

#ifndef HT_ISA_HAS_MIXED_QUADS /* Or isa/avx512_vnni.h has said otherwise. */
HT_FUNCTION int ht_cpu_has_isa(void) { return ht_x86_has_avx512(); }
#endif

HT_TARGET_BEGIN

typedef float ht_vec __attribute__((vector_size(64)));
typedef int32_t ht_ivec __attribute__((vector_size(64)));

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) {
  return __builtin_ia32_vfmaddps512_mask(a, b, c, HT_AVX512_ALL_LANES, HT_AVX512_CURRENT_ROUNDING);
}

HT_INLINE ht_vec ht_vaccumulate(ht_vec sum, ht_vec a, ht_vec b) {
  HT_X86_ACCUMULATE(sum, a, b);
  return sum;
}

HT_INLINE ht_vec ht_vsqrt(ht_vec x) { return HT_AVX512(sqrt, x); }

HT_INLINE ht_vec ht_vat_least(ht_vec x, ht_vec bound) { return HT_AVX512(max, bound, x); }
HT_INLINE ht_vec ht_vat_most(ht_vec x, ht_vec bound) { return HT_AVX512(min, bound, x); }

HT_INLINE ht_vec ht_vround(ht_vec x) { return HT_AVX512_ROUND(x, HT_X86_TO_EVEN); }
HT_INLINE ht_vec ht_vfloor(ht_vec x) { return HT_AVX512_ROUND(x, HT_X86_DOWN); }
HT_INLINE ht_vec ht_vceil(ht_vec x) { return HT_AVX512_ROUND(x, HT_X86_UP); }

HT_INLINE ht_vec ht_vload_partial(const float* p, ht_index count) {
  return __builtin_ia32_loadups512_mask(p, (ht_vec){0}, (uint16_t)((1u << count) - 1));
}

HT_INLINE void ht_vstore_partial(float* p, ht_vec v, ht_index count) {
  __builtin_ia32_storeups512_mask(p, v, (uint16_t)((1u << count) - 1));
}

HT_INLINE ht_ivec ht_idot_pairs(ht_ivec a, ht_ivec b) {
  typedef int16_t pairs __attribute__((vector_size(64)));
#ifdef __clang__
  return __builtin_ia32_pmaddwd512((pairs)a, (pairs)b);
#else
  return __builtin_ia32_pmaddwd512_mask((pairs)a, (pairs)b, a, 0xffff);
#endif
}

HT_TARGET_END

#endif
