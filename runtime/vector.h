/* Vectors of floats, the same on every instruction set. Define one HT_ISA_ macro first.
 *
 * The header of each instruction set gives:
 *   HT_LANES                         floats in a vector
 *   HT_TARGET_BEGIN, HT_TARGET_END   which enclose all code that uses vectors
 *   ht_cpu_has_isa()                 whether this CPU can run that code, or -1 if none can say
 *   ht_vec, ht_ivec                  float and int32 lanes; a mask is an ht_ivec of 0 and -1
 *   ht_vfma(a, b, c), ht_vsqrt(x)    a * b + c is fused where the CPU can
 * With an HT_ISA_HAS_ macro it also replaces a group of the portable functions below. */
#ifndef HT_VECTOR_H
#define HT_VECTOR_H

#include "base.h"

#if defined(HT_ISA_AVX512_VNNI)
#include "isa/avx512_vnni.h"
#elif defined(HT_ISA_AVX512)
#include "isa/avx512.h"
#elif defined(HT_ISA_AVX2X2)
#include "isa/avx2x2.h"
#elif defined(HT_ISA_AVX_VNNI)
#include "isa/avx_vnni.h"
#elif defined(HT_ISA_AVX2)
#include "isa/avx2.h"
#elif defined(HT_ISA_SSE2)
#include "isa/sse2.h"
#elif defined(HT_ISA_NEON_DOT)
#include "isa/neon_dot.h"
#elif defined(HT_ISA_NEON)
#include "isa/neon.h"
#elif defined(HT_ISA_NEON32)
#include "isa/neon32.h"
#elif defined(HT_ISA_SIMD128)
#include "isa/simd128.h"
#elif defined(HT_ISA_SCALAR)
#include "isa/scalar.h"
#elif defined(HT_ISA_GENERIC)
#include "isa/generic.h"
#else
#error "define one of the HT_ISA_ macros"
#endif

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define HT_SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define HT_SANITIZED
#endif

/* Unrolls the next loop completely, so that arrays indexed by it can live in registers. Its trip
 * count must be constant once its function is inlined. A sanitizer keeps them in memory anyway, and
 * would take minutes over the copies. */
#if !defined(__OPTIMIZE__) || defined(HT_SANITIZED)
#define HT_UNROLL
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" /* Sanitizers get in the way of unrolling. */
#define HT_UNROLL _Pragma("clang loop unroll(full)")
#else
#define HT_UNROLL _Pragma("GCC unroll 24")
#endif

/* Keeps the next loop as it is written: copies of it would only cost compile time. GCC makes none
 * unasked. */
#ifdef __clang__
#define HT_NO_UNROLL _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define HT_NO_UNROLL
#endif

#if HT_LANES == 1
#define HT_EACH_LANE(f) f(0)
#elif HT_LANES == 4
#define HT_EACH_LANE(f) f(0), f(1), f(2), f(3)
#elif HT_LANES == 8
#define HT_EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define HT_EACH_LANE(f)                                                                          \
  f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
      f(15)
#endif

HT_TARGET_BEGIN

typedef uint32_t ht_uvec __attribute__((vector_size(sizeof(ht_vec))));
typedef float ht_unaligned_vec __attribute__((vector_size(sizeof(ht_vec)), aligned(4), may_alias));

HT_INLINE ht_vec ht_vsplat(float x) {
#define HT_SAME(lane) x
  return (ht_vec){HT_EACH_LANE(HT_SAME)};
#undef HT_SAME
}

/* The mask of the first `count` lanes. */
HT_INLINE ht_ivec ht_vfirst(ht_index count) { return (ht_ivec){HT_EACH_LANE(+)} < (int32_t)count; }

#ifndef HT_ISA_HAS_ACCUMULATE
/* ht_vfma(a, b, sum), for a sum that is to stay in its register. */
HT_INLINE ht_vec ht_vaccumulate(ht_vec sum, ht_vec a, ht_vec b) { return ht_vfma(a, b, sum); }
#endif

#ifndef HT_ISA_HAS_SELECT
HT_INLINE ht_vec ht_vselect(ht_ivec mask, ht_vec a, ht_vec b) {
  return (ht_vec)((mask & (ht_ivec)a) | (~mask & (ht_ivec)b));
}
#endif

/* Memory needs no alignment. A `count` is from 1 to HT_LANES: the other lanes load as 0, and their
 * memory is not touched. */

HT_INLINE ht_vec ht_vload(const float* p) { return *(const ht_unaligned_vec*)p; }

HT_INLINE void ht_vstore(float* p, ht_vec v) { *(ht_unaligned_vec*)p = v; }

HT_INLINE ht_vec ht_vgather(const float* p, ht_index stride, ht_index count) {
  ht_vec v = {0};
  if (count == HT_LANES) {
#define HT_ELEMENT(lane) p[(lane)*stride]
    return (ht_vec){HT_EACH_LANE(HT_ELEMENT)};
#undef HT_ELEMENT
  }
  for (ht_index lane = 0; lane < count; ++lane) v[lane] = p[lane * stride];
  return v;
}

HT_INLINE void ht_vscatter(float* p, ht_index stride, ht_vec v, ht_index count) {
  for (ht_index lane = 0; lane < count; ++lane) p[lane * stride] = v[lane];
}

#ifndef HT_ISA_HAS_PARTIAL_ACCESS
/* These two are for a count below HT_LANES. */
HT_INLINE ht_vec ht_vload_partial(const float* p, ht_index count) {
  return ht_vgather(p, 1, count);
}

HT_INLINE void ht_vstore_partial(float* p, ht_vec v, ht_index count) {
  ht_vscatter(p, 1, v, count);
}
#endif

HT_INLINE ht_vec ht_vload_n(const float* p, ht_index count) {
  return HT_LANES == 1 || count == HT_LANES ? ht_vload(p) : ht_vload_partial(p, count);
}

HT_INLINE void ht_vstore_n(float* p, ht_vec v, ht_index count) {
  if (HT_LANES == 1 || count == HT_LANES) {
    ht_vstore(p, v);
  } else {
    ht_vstore_partial(p, v, count);
  }
}

HT_INLINE ht_vec ht_vload_strided(const float* p, ht_index stride, ht_index count) {
  if (HT_LANES == 1 || stride == 1) return ht_vload_n(p, count);
  if (stride == 0) return (ht_vec)((ht_ivec)ht_vsplat(*p) & ht_vfirst(count));
  return ht_vgather(p, stride, count);
}

HT_INLINE void ht_vstore_strided(float* p, ht_index stride, ht_vec v, ht_index count) {
  if (HT_LANES == 1 || stride == 1) {
    ht_vstore_n(p, v, count);
  } else {
    ht_vscatter(p, stride, v, count);
  }
}

#ifndef HT_ISA_HAS_BOUNDS
/* The bound must not be NaN. A NaN in x passes. */
HT_INLINE ht_vec ht_vat_least(ht_vec x, ht_vec bound) { return ht_vselect(bound > x, bound, x); }
HT_INLINE ht_vec ht_vat_most(ht_vec x, ht_vec bound) { return ht_vselect(bound < x, bound, x); }
#endif

#ifndef HT_ISA_HAS_MIN_MAX
/* A NaN in either gives NaN: a mask's set lanes are one. */
HT_INLINE ht_vec ht_vmax(ht_vec a, ht_vec b) {
  return (ht_vec)((ht_ivec)ht_vat_least(a, b) | (b != b));
}
HT_INLINE ht_vec ht_vmin(ht_vec a, ht_vec b) {
  return (ht_vec)((ht_ivec)ht_vat_most(a, b) | (b != b));
}
#endif

HT_INLINE ht_vec ht_vabs(ht_vec x) { return (ht_vec)((ht_ivec)x & INT32_MAX); }

#ifndef HT_ISA_HAS_ROUNDING
HT_INLINE ht_vec ht_vwith_sign_of(ht_vec magnitude, ht_vec x) {
  return (ht_vec)((ht_ivec)ht_vabs(magnitude) | ((ht_ivec)x & INT32_MIN));
}

/* Ties go to even. From 2^23 on floats are whole, so adding that drops the fraction. */
HT_INLINE ht_vec ht_vround(ht_vec x) {
  const ht_vec whole = ht_vsplat(8388608.0f), size = ht_vabs(x);
  return ht_vselect(size < whole, ht_vwith_sign_of(size + whole - whole, x), x);
}

HT_INLINE ht_vec ht_vfloor(ht_vec x) {
  const ht_vec nearest = ht_vround(x);
  return ht_vselect(nearest > x, nearest - 1.0f, nearest);
}

HT_INLINE ht_vec ht_vceil(ht_vec x) { return -ht_vfloor(-x); }
#endif

HT_INLINE ht_vec ht_vadd(ht_vec a, ht_vec b) { return a + b; }
HT_INLINE ht_vec ht_vmul(ht_vec a, ht_vec b) { return a * b; }

/* Exchanges each lane with the one `distance` away, a power of two. */
HT_INLINE ht_vec ht_vswap(ht_vec v, int distance) {
#define HT_PARTNER(lane) v[(lane) ^ distance]
  return (ht_vec){HT_EACH_LANE(HT_PARTNER)};
#undef HT_PARTNER
}

#define HT_DEFINE_REDUCTION(name, combine)                       \
  HT_INLINE float name(ht_vec v) {                               \
    if (HT_LANES > 8) v = combine(v, ht_vswap(v, 8 % HT_LANES)); \
    if (HT_LANES > 4) v = combine(v, ht_vswap(v, 4 % HT_LANES)); \
    if (HT_LANES > 2) v = combine(v, ht_vswap(v, 2 % HT_LANES)); \
    if (HT_LANES > 1) v = combine(v, ht_vswap(v, 1 % HT_LANES)); \
    return v[0];                                                 \
  }
HT_DEFINE_REDUCTION(ht_vreduce_add, ht_vadd)
HT_DEFINE_REDUCTION(ht_vreduce_mul, ht_vmul)
HT_DEFINE_REDUCTION(ht_vreduce_min, ht_vmin)
HT_DEFINE_REDUCTION(ht_vreduce_max, ht_vmax)

HT_TARGET_END

#endif
