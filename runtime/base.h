/* What all model code shares. Model code uses no library, so only freestanding headers appear. */
#ifndef HT_BASE_H
#define HT_BASE_H

#include <stddef.h>
#include <stdint.h>

/* Sizes, strides and indices of elements. */
typedef ptrdiff_t ht_index;

/* A model uses only some of the runtime's functions, and that is no cause for a warning. */
#define HT_FUNCTION static inline __attribute__((unused))

/* For code that is specialised by its caller's constants. Without optimisation that gains nothing,
 * and would make stack frames huge. */
#ifdef __OPTIMIZE__
#define HT_INLINE HT_FUNCTION __attribute__((always_inline))
#else
#define HT_INLINE HT_FUNCTION
#endif

/* For code of which a model holds one copy, however often it is used. */
#define HT_SHARED static __attribute__((noinline, unused))

/* For a long formula, which is inlined unless the model is built for size. */
#ifdef HT_OPTIMIZE_SIZE
#define HT_FORMULA HT_SHARED
#else
#define HT_FORMULA HT_INLINE
#endif

/* For arithmetic on single numbers, which a GPU's kernels share with the code around them. */
#ifdef __CUDACC__
#define HT_ANYWHERE __host__ __device__
#else
#define HT_ANYWHERE
#endif
#define HT_SCALAR HT_INLINE HT_ANYWHERE

HT_SCALAR ht_index ht_min(ht_index a, ht_index b) { return a < b ? a : b; }

HT_SCALAR ht_index ht_max(ht_index a, ht_index b) { return a > b ? a : b; }

HT_SCALAR ht_index ht_saturate(int64_t a) {
  return a == (ht_index)a ? (ht_index)a : a < 0 ? PTRDIFF_MIN : PTRDIFF_MAX;
}

/* Rounds down, and gives 0 for a divisor of 0. */
HT_SCALAR ht_index ht_floor_div(ht_index a, ht_index b) {
  if (b == 0) return 0;
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

HT_SCALAR ht_index ht_mod(ht_index a, ht_index b) {
  return b == 0 ? 0 : a - b * ht_floor_div(a, b);
}

/* For sizes that are equal, or of which one is 1. */
HT_SCALAR ht_index ht_broadcast(ht_index a, ht_index b) { return a == 1 ? b : a; }

/* For a >= 0 and b > 0. */
HT_SCALAR ht_index ht_ceil_div(ht_index a, ht_index b) { return (a + b - 1) / b; }

#endif
