/* What the routines need to get exactly the instructions that they are written as. */
#ifndef HT_SOLANA_KERNELS_REGISTERS_H
#define HT_SOLANA_KERNELS_REGISTERS_H

#include "base.h"

#ifdef __bpf__
/* Makes the compiler finish a value here, in a register, and forget what it knew of it. */
#define HT_PIN(value) __asm__ volatile("" : "+r"(value))
#define HT_WRITTEN_OUT _Pragma("clang loop unroll(full)")
#define HT_ROLLED _Pragma("clang loop unroll(disable)")
/* The virtual machine allows any address. If LLVM knew of it, it would go byte by byte. */
typedef uint64_t ht_loose_word __attribute__((may_alias));
#else
#define HT_PIN(value) (void)(value)
#define HT_WRITTEN_OUT
#define HT_ROLLED
typedef uint64_t ht_loose_word __attribute__((may_alias, aligned(1)));
#endif

HT_INLINE uint64_t ht_multiply_add_word(uint64_t sum, uint64_t word, uint64_t x) {
#ifdef __bpf__
  /* Left alone, LLVM starts many products at once, or swaps the operands, and spills the sums. */
  __asm__ volatile("%1 *= %2\n%0 += %1" : "+r"(sum), "+&r"(word) : "r"(x));
  return sum;
#else
  return sum + word * x;
#endif
}

/* A load extends with zeros, and extending a sign takes two more instructions. So the routines
 * multiply 16-bit numbers with this added, which is one exclusive or, and correct the sums. */
#define HT_EXCESS 0x8000

#endif
