/* What generated loops use beside vectors and scalar arithmetic. */
#ifndef HT_MODEL_KERNEL_H
#define HT_MODEL_KERNEL_H

#include "vector.h"

/* A model may compare an unsigned number with 0, or a number with itself. */
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wtautological-constant-out-of-range-compare"
#endif

/* A check before the kernel has refused bad indices. This keeps it within bounds regardless. */
HT_INLINE ht_index ht_clamp_index(int64_t index, ht_index extent) {
  /* A branch that is never taken costs less than two selections. */
  if (__builtin_expect((uint64_t)index < (uint64_t)extent, 1)) return (ht_index)index;
  return index < 0 ? 0 : extent - 1;
}

#endif
