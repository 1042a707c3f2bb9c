/* Which of a model's sets of kernels this CPU runs: 1 for the plainest, more for each better one,
 * and 0 for none. The generated code defines ht_ask_cpu_level(). */
#ifndef HT_MODEL_CPU_LEVEL_H
#define HT_MODEL_CPU_LEVEL_H

#include "base.h"

HT_FUNCTION int ht_ask_cpu_level(void);

#if defined(__wasm__) || (defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M')

/* There is no one to ask, so the answer is a constant. */
HT_INLINE int ht_cpu_level(void) { return ht_ask_cpu_level(); }

#else

/* Asking is slow, above all in a virtual machine or an enclave. */
HT_FUNCTION int ht_cpu_level(void) {
  static int level_plus_one; /* 0 until it is known */
  int known = __atomic_load_n(&level_plus_one, __ATOMIC_RELAXED);
  if (known == 0) {
    known = ht_ask_cpu_level() + 1;
    __atomic_store_n(&level_plus_one, known, __ATOMIC_RELAXED);
  }
  return known - 1;
}

#endif

#endif
