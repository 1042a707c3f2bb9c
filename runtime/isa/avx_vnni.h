/* AVX2 with the dot product of bytes, as from Alder Lake and Zen 5 on. */
#ifndef HT_ISA_AVX_VNNI_H
#define HT_ISA_AVX_VNNI_H

#include "x86.h"

#define HT_ISA_HAS_MIXED_QUADS

HT_FUNCTION int ht_cpu_has_isa(void) { return ht_x86_has_avx_vnni(); }

#include "isa/avx2.h"

HT_TARGET_BEGIN

HT_INLINE ht_ivec ht_idot_mixed_quads(ht_ivec sum, ht_ivec unsigned_bytes, ht_ivec signed_bytes) {
  __asm__("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}"
          : "+x"(sum)
          : "x"(unsigned_bytes), "x"(signed_bytes));
  return sum;
}

HT_TARGET_END

#endif
