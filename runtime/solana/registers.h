/* What code on chain needs to get exactly the instructions that it is written as. */
#ifndef HT_SOLANA_REGISTERS_H
#define HT_SOLANA_REGISTERS_H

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

#endif
