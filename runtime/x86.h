/* What the x86-64 instruction sets share, above all asking the CPU what it has. */
#ifndef HT_X86_H
#define HT_X86_H

#include "base.h"
#include "switch_isa.h"

typedef struct {
  uint32_t eax, ebx, ecx, edx;
} ht_x86_leaf;

HT_FUNCTION ht_x86_leaf ht_x86_subleaf(uint32_t number, uint32_t part) {
  ht_x86_leaf leaf;
  __asm__("cpuid"
          : "=a"(leaf.eax), "=b"(leaf.ebx), "=c"(leaf.ecx), "=d"(leaf.edx)
          : "a"(number), "c"(part));
  return leaf;
}

HT_FUNCTION ht_x86_leaf ht_x86_cpuid(uint32_t number) { return ht_x86_subleaf(number, 0); }

/* Whether the CPU has AVX, FMA and these bits of leaf 7, and the system saves these registers. */
HT_FUNCTION int ht_x86_has(uint32_t features, uint32_t registers) {
  const uint32_t fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
  uint32_t saved, unused;
  if (ht_x86_cpuid(0).eax < 7) return 0;
  if ((ht_x86_cpuid(1).ecx & fma_osxsave_avx) != fma_osxsave_avx) return 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
  return (saved & registers) == registers && (ht_x86_cpuid(7).ebx & features) == features;
}

HT_FUNCTION int ht_x86_has_avx2(void) { return ht_x86_has(1u << 5, 0x06); }

/* AVX2, and AVX-512 F, DQ, BW and VL. */
HT_FUNCTION int ht_x86_has_avx512(void) {
  return ht_x86_has(1u << 5 | 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31, 0xe6);
}

HT_FUNCTION int ht_x86_has_avx_vnni(void) {
  return ht_x86_has_avx2() && ht_x86_cpuid(7).eax >= 1 && (ht_x86_subleaf(7, 1).eax >> 4 & 1);
}

HT_FUNCTION int ht_x86_has_avx512_vnni(void) {
  return ht_x86_has_avx512() && (ht_x86_cpuid(7).ecx >> 11 & 1);
}

/* Given the choice of three forms of FMA, GCC moves a tile's sums from register to register, and
 * spills some. This form leaves them where they are. */
#if defined(__OPTIMIZE__) && !defined(__clang__)
#define HT_X86_ACCUMULATE(sum, a, b) \
  __asm__("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+v"(sum) : "v"(a), "vm"(b))
#else
#define HT_X86_ACCUMULATE(sum, a, b) ((sum) = ht_vfma(a, b, sum))
#endif

/* Operands of the rounding instructions. None of them raises an exception. */
#define HT_X86_TO_EVEN 8
#define HT_X86_DOWN 9
#define HT_X86_UP 10

#endif
