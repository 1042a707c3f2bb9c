/* 64-bit Arm with the dot product of bytes, as from the Cortex-A55 and A75 on. */
#ifndef HT_ISA_NEON_DOT_H
#define HT_ISA_NEON_DOT_H

#include "arm.h"
#include "switch_isa.h"

#define HT_ISA_HAS_DOT_QUADS

/* GCC could switch only to a whole architecture, which may lack what the command line asks for. But
 * no one needs to hear of these instructions except its assembler. */
#if defined(__clang__) && !defined(__ARM_FEATURE_DOTPROD)
#define HT_TARGET_BEGIN HT_SWITCH_ISA("dotprod")
#define HT_TARGET_END HT_RESTORE_ISA
#else
#define HT_TARGET_BEGIN
#define HT_TARGET_END
#endif
#if defined(__clang__) || defined(__ARM_FEATURE_DOTPROD)
#define HT_ALLOW_DOT ""
#else
#define HT_ALLOW_DOT ".arch armv8.2-a+dotprod\n"
#endif

#define HT_HWCAP_ASIMDDP 20

HT_FUNCTION int ht_cpu_has_isa(void) { return ht_arm_has(HT_HWCAP_ASIMDDP); }

#include "isa/neon.h"

HT_TARGET_BEGIN

/* Each lane holds four bytes. To each sum, adds the products of those of b with one lane's of a. */
HT_INLINE ht_ivec ht_idot_quads(ht_ivec sum, ht_ivec b, ht_ivec a, ht_index lane,
                                ht_index is_signed) {
#define HT_DOT(name, n) \
  __asm__ volatile(HT_ALLOW_DOT name " %0.4s, %1.16b, %2.4b[" n "]" : "+w"(sum) : "w"(b), "w"(a))
#define HT_SDOT(n) HT_DOT("sdot", n)
#define HT_UDOT(n) HT_DOT("udot", n)
  if (is_signed) {
    HT_WITH_LANE_OF_4(lane, HT_SDOT);
  } else {
    HT_WITH_LANE_OF_4(lane, HT_UDOT);
  }
#undef HT_DOT
#undef HT_SDOT
#undef HT_UDOT
  return sum;
}

HT_TARGET_END

#endif
