/* Products of one vector with the rows of a matrix, which are dense and read where they lie. This
 * is how one query meets a key-value cache: packing that would take longer than using it. */
#ifndef HT_KERNELS_ROW_PRODUCTS_H
#define HT_KERNELS_ROW_PRODUCTS_H

#include "kernels/epilogue.h"
#include "kernels/tile.h"

/* Memory serves several streams faster than one. */
#define HT_ROW_STREAMS 4

HT_TARGET_BEGIN

typedef struct {
  const float* data;
  ht_index count, length, stride;
} ht_rows;

HT_INLINE void ht_prefetch_row(ht_rows m, ht_index row) {
  const ht_index bytes = sizeof(float);
  for (ht_index at = 0; at < m.length * bytes; at += HT_CACHE_LINE) {
    __builtin_prefetch((const void*)((uintptr_t)m.data + (uintptr_t)(row * m.stride * bytes + at)));
  }
}

HT_INLINE float ht_dot(const float* x, const float* y, ht_index length) {
  const ht_index rest = length % HT_LANES, whole = length - rest;
  ht_vec sum = ht_vsplat(0);
  for (ht_index k = 0; k < whole; k += HT_LANES) {
    sum = ht_vfma(ht_vload(x + k), ht_vload(y + k), sum);
  }
  if (rest > 0) sum = ht_vfma(ht_vload_n(x + whole, rest), ht_vload_n(y + whole, rest), sum);
  return ht_vreduce_add(sum);
}

/* Stores the dot product of x with each row, and fetches the rows of `next` meanwhile. */
HT_INLINE void ht_dot_with_rows(float* products, const float* x, ht_rows m, ht_rows next) {
  const ht_index turns = ht_ceil_div(m.count, HT_ROW_STREAMS);
  HT_NO_UNROLL
  for (ht_index turn = 0; turn < turns; ++turn) {
    HT_NO_UNROLL
    for (ht_index i = turn; i < m.count; i += turns) {
      ht_prefetch_row(next, i);
      products[i] = ht_dot(x, m.data + i * m.stride, m.length);
    }
  }
}

/* Hands the epilogue the sum of the rows, each times its weight, as row `result_row`. */
HT_INLINE void ht_weigh_rows(const float* weights, ht_rows m, ht_index result_row,
                             ht_epilogue epilogue, const void* args) {
  const ht_index span = (ht_index)HT_MAX_TILE_VECTORS * HT_LANES;
  HT_NO_UNROLL
  for (ht_index column = 0; column < m.length; column += span) {
    const ht_index columns = ht_block_size(column, span, m.length);
    ht_vec sums[HT_MAX_TILE_VECTORS], spilled[HT_MAX_TILE_VECTORS];
    HT_UNROLL
    for (ht_index v = 0; v < HT_MAX_TILE_VECTORS; ++v) sums[v] = ht_vsplat(0);
    HT_NO_UNROLL
    for (ht_index i = 0; i < m.count; ++i) {
      HT_UNROLL
      for (ht_index v = 0; v < HT_MAX_TILE_VECTORS; ++v) {
        const ht_index at = v * HT_LANES;
        if (at >= columns) continue;
        const ht_vec part =
            ht_vload_n(m.data + i * m.stride + column + at, ht_block_size(at, HT_LANES, columns));
        sums[v] = ht_vfma(ht_vsplat(weights[i]), part, sums[v]);
      }
    }
    HT_UNROLL
    for (ht_index v = 0; v < HT_MAX_TILE_VECTORS; ++v) spilled[v] = sums[v];
    HT_NO_UNROLL
    for (ht_index at = 0; at < columns; at += HT_LANES) {
      epilogue(args, result_row, column + at, ht_block_size(column + at, HT_LANES, m.length),
               spilled[at / HT_LANES]);
    }
  }
}

HT_TARGET_END

#endif
