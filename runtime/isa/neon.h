/* What every 64-bit Arm has. vector.h says what each function does. For those that multiply by a
 * lane, see kernels/accumulate_lanes.h and kernels/matmul_integer_lanes.h. */
#ifndef HT_ISA_NEON_H
#define HT_ISA_NEON_H

#include "arm.h"

#define HT_LANES 4
#define HT_REGISTERS 32
#define HT_LANE_FACTORS 4
#define HT_ISA_HAS_BOUNDS
#define HT_ISA_HAS_MIN_MAX
#define HT_ISA_HAS_ROUNDING

#ifndef HT_ISA_HAS_DOT_QUADS /* Or isa/neon_dot.h has said otherwise. */
#define HT_TARGET_BEGIN
#define HT_TARGET_END

HT_FUNCTION int ht_cpu_has_isa(void) { return 1; }
#endif

typedef float ht_vec __attribute__((vector_size(16)));
typedef int32_t ht_ivec __attribute__((vector_size(16)));
typedef int16_t ht_shorts __attribute__((vector_size(16)));
typedef float ht_factors __attribute__((vector_size(16), aligned(4), may_alias));
typedef int16_t ht_short_factors __attribute__((vector_size(8), may_alias));

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) {
#if __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#else
  __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
  return c;
#endif
}

#define HT_DEFINE_UNARY(name, instruction)                   \
  HT_INLINE ht_vec name(ht_vec x) {                          \
    __asm__(instruction " %0.4s, %1.4s" : "=w"(x) : "w"(x)); \
    return x;                                                \
  }
HT_DEFINE_UNARY(ht_vsqrt, "fsqrt")
HT_DEFINE_UNARY(ht_vround, "frintn")
HT_DEFINE_UNARY(ht_vfloor, "frintm")
HT_DEFINE_UNARY(ht_vceil, "frintp")

/* Unlike fmaxnm and fminnm, these pass a NaN on. */
#define HT_DEFINE_BINARY(name, instruction)                                 \
  HT_INLINE ht_vec name(ht_vec a, ht_vec b) {                               \
    __asm__(instruction " %0.4s, %1.4s, %2.4s" : "=w"(a) : "w"(a), "w"(b)); \
    return a;                                                               \
  }
HT_DEFINE_BINARY(ht_vmax, "fmax")
HT_DEFINE_BINARY(ht_vmin, "fmin")
HT_DEFINE_BINARY(ht_vat_least, "fmax")
HT_DEFINE_BINARY(ht_vat_most, "fmin")

/* With x in the first lane, and in the others whatever costs least. */
HT_INLINE ht_factors ht_one_factor(float x) { return (ht_factors){x}; }

HT_INLINE ht_vec ht_vaccumulate_lane(ht_vec sum, ht_vec b, ht_factors a, ht_index lane) {
#define HT_FMLA(n) __asm__ volatile("fmla %0.4s, %1.4s, %2.s[" n "]" : "+w"(sum) : "w"(b), "w"(a))
  HT_WITH_LANE_OF_4(lane, HT_FMLA);
#undef HT_FMLA
  return sum;
}

HT_INLINE void ht_iaccumulate_lane(ht_ivec sums[2], ht_shorts b, ht_short_factors a,
                                   ht_index lane) {
  /* Clang knows this constraint only for whole registers. */
  const ht_shorts whole = __builtin_shufflevector(a, a, 0, 1, 2, 3, -1, -1, -1, -1);
#define HT_SMLAL(n)                                   \
  __asm__ volatile("smlal %0.4s, %2.4h, %3.h[" n      \
                   "]\n"                              \
                   "smlal2 %1.4s, %2.8h, %3.h[" n "]" \
                   : "+&w"(sums[0]), "+w"(sums[1])    \
                   : "w"(b), "x"(whole))
  HT_WITH_LANE_OF_4(lane, HT_SMLAL);
#undef HT_SMLAL
}

#endif
