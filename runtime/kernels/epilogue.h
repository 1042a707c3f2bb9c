/* How results leave a routine. */
#ifndef HT_KERNELS_EPILOGUE_H
#define HT_KERNELS_EPILOGUE_H

#include "vector.h"

/* Finishes `count` results of one row (bias, activation, residual) and stores them. A routine calls
 * it exactly once for each vector of its result. `column` is a multiple of HT_LANES, and `count` is
 * HT_LANES except at the end of a row, where the other lanes of `value` hold anything. */
typedef void (*ht_epilogue)(const void* args, ht_index row, ht_index column, ht_index count,
                            ht_vec value);

/* Prefetches the element that lies `ahead` of `at`, if there is one, once in 16 columns. */
#define HT_PREFETCH_AHEAD(at, ahead, column) \
  if ((column) % 16 == 0)                    \
  __builtin_prefetch((const void*)((uintptr_t)(at) + (uintptr_t)(ahead) * sizeof *(at)))

#endif
