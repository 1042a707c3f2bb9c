/* 32-bit Arm with NEON, which needs no more than VFPv3. It takes denormals for zero, rounds a
 * product before adding it, and leaves division and square roots to VFP, one lane at a time.
 * The functions are those of isa/neon.h. */
#ifndef HT_ISA_NEON32_H
#define HT_ISA_NEON32_H

#include "arm.h"
#include "switch_isa.h"

#define HT_LANES 4
#define HT_REGISTERS 16
#define HT_LANE_FACTORS 2
#define HT_ISA_HAS_ACCUMULATE
#define HT_ISA_HAS_BOUNDS
#define HT_ISA_HAS_MIN_MAX

/* The switch must add to what the command line allows, and take nothing away. */
#ifdef __clang__
#define HT_NEON "neon,vfp3,vfp3sp,d32"
#elif __ARM_ARCH < 7 /* The default of Raspberry Pi OS, on every board. */
#define HT_NEON "arch=armv7-a,fpu=neon"
#elif __ARM_ARCH > 7
#define HT_NEON "fpu=neon-fp-armv8"
#elif defined(__ARM_FEATURE_FMA)
#define HT_NEON "fpu=neon-vfpv4"
#else
#define HT_NEON "fpu=neon"
#endif

#ifdef __ARM_NEON
#define HT_TARGET_BEGIN
#define HT_TARGET_END
#else
#define HT_TARGET_BEGIN HT_SWITCH_ISA(HT_NEON)
#define HT_TARGET_END HT_RESTORE_ISA
#endif

#define HT_HWCAP_NEON 12

HT_FUNCTION int ht_cpu_has_isa(void) { return ht_arm_has(HT_HWCAP_NEON); }

HT_TARGET_BEGIN

typedef float ht_vec __attribute__((vector_size(16)));
typedef int32_t ht_ivec __attribute__((vector_size(16)));
typedef int16_t ht_shorts __attribute__((vector_size(16)));
typedef float ht_factors __attribute__((vector_size(8), aligned(4), may_alias));
typedef int16_t ht_short_factors __attribute__((vector_size(8), may_alias));

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) {
  __asm__("vmla.f32 %q0, %q1, %q2" : "+w"(c) : "w"(a), "w"(b));
  return c;
}

/* Volatile, or the compiler would hoist the loads around it until sums spill. */
HT_INLINE ht_vec ht_vaccumulate(ht_vec sum, ht_vec a, ht_vec b) {
  __asm__ volatile("vmla.f32 %q0, %q1, %q2" : "+w"(sum) : "w"(a), "w"(b));
  return sum;
}

HT_INLINE ht_vec ht_vsqrt(ht_vec x) {
  for (int lane = 0; lane < HT_LANES; ++lane) {
    float root;
    __asm__("vsqrt.f32 %0, %1" : "=t"(root) : "t"(x[lane]));
    x[lane] = root;
  }
  return x;
}

/* These pass a NaN on. */
#define HT_DEFINE_BINARY(name, instruction)                           \
  HT_INLINE ht_vec name(ht_vec a, ht_vec b) {                         \
    __asm__(instruction " %q0, %q1, %q2" : "=w"(a) : "w"(a), "w"(b)); \
    return a;                                                         \
  }
HT_DEFINE_BINARY(ht_vmax, "vmax.f32")
HT_DEFINE_BINARY(ht_vmin, "vmin.f32")
HT_DEFINE_BINARY(ht_vat_least, "vmax.f32")
HT_DEFINE_BINARY(ht_vat_most, "vmin.f32")

HT_INLINE ht_factors ht_one_factor(float x) { return (ht_factors){x, x}; }

HT_INLINE ht_vec ht_vaccumulate_lane(ht_vec sum, ht_vec b, ht_factors a, ht_index lane) {
#define HT_VMLA(n) __asm__ volatile("vmla.f32 %q0, %q1, %P2[" n "]" : "+w"(sum) : "w"(b), "t"(a))
  HT_WITH_LANE_OF_2(lane, HT_VMLA);
#undef HT_VMLA
  return sum;
}

HT_INLINE void ht_iaccumulate_lane(ht_ivec sums[2], ht_shorts b, ht_short_factors a,
                                   ht_index lane) {
#define HT_VMLAL(n)                                 \
  __asm__ volatile("vmlal.s16 %q0, %e2, %P3[" n     \
                   "]\n"                            \
                   "vmlal.s16 %q1, %f2, %P3[" n "]" \
                   : "+&w"(sums[0]), "+w"(sums[1])  \
                   : "w"(b), "x"(a))
  HT_WITH_LANE_OF_4(lane, HT_VMLAL);
#undef HT_VMLAL
}

HT_TARGET_END

#endif
