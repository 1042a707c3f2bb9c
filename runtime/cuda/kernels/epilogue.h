/* What a routine does with each of its results: the nodes that follow it, and then a store. */
#ifndef HT_CUDA_KERNELS_EPILOGUE_H
#define HT_CUDA_KERNELS_EPILOGUE_H

#include "cuda/base.h"

/* A result that is yet to be stored. */
template <typename T>
struct ht_result {
  T* place;
  T value;

  __device__ __forceinline__ void store() const { *place = value; }
};

/* `finish(row, column, value)` gives an ht_result and has no effect. A routine that finishes
 * several before it stores any lets their loads, of a residual say, wait for memory together. */
template <typename Finish, bool adjacent_rows>
struct ht_epilogue {
  /* Whether stores coalesce from row to row, and not from column to column. */
  static constexpr bool has_adjacent_rows = adjacent_rows;

  Finish finish;

  __device__ __forceinline__ void operator()(ht_index row, ht_index column, float value) const {
    finish(row, column, value).store();
  }
};

#endif
