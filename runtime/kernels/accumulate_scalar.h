/* ht_accumulate() for a processor without vectors. */
#ifndef HT_KERNELS_ACCUMULATE_SCALAR_H
#define HT_KERNELS_ACCUMULATE_SCALAR_H

#include "kernels/prefetch.h"

HT_TARGET_BEGIN

#if HT_LANES == 1

/* Where a tile stands in its operands. */
typedef struct {
  const float *a[HT_MAX_TILE_ROWS], *b;
  ht_index columns[HT_MAX_TILE_VECTORS]; /* From b. */
} ht_cursor;

/* Hides the result, or the compiler would derive each address from a counter, with an addition for
 * every load. */
HT_INLINE const float* ht_advance(const float* p, ht_index floats) {
  p += floats;
  __asm__("" : "+r"(p));
  return p;
}

/* These cores run in order, so each factor is loaded a row before it is needed. */
HT_INLINE void ht_tile_steps(float* sums, ht_tile_shape shape, ht_cursor* at, ht_stretch s,
                             ht_index steps) {
  HT_UNROLL
  for (ht_index k = 0; k < steps; ++k) {
    float factor = at->a[0][k * s.a_stride], b[HT_MAX_TILE_VECTORS];
    HT_UNROLL
    for (ht_index v = 0; v < shape.vectors; ++v) b[v] = at->b[k * s.b_stride + at->columns[v]];
    HT_UNROLL
    for (ht_index r = 0; r < shape.rows; ++r) {
      const float next = r + 1 < shape.rows ? at->a[r + 1][k * s.a_stride] : 0;
      HT_UNROLL
      for (ht_index v = 0; v < shape.vectors; ++v) {
        float* sum = &sums[r * shape.vectors + v];
        *sum = ht_accumulate_in_order(*sum, factor, b[v]);
      }
      factor = next;
    }
  }
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) at->a[r] = ht_advance(at->a[r], steps * s.a_stride);
  at->b = ht_advance(at->b, steps * s.b_stride);
}

HT_INLINE void ht_accumulate(ht_vec* sums, ht_tile_shape shape, const float* const* a,
                             const float* const* b, ht_stretch s, ht_prefetcher* prefetcher) {
  ht_cursor at;
  float plain[HT_MAX_TILE_SUMS]; /* GCC keeps vectors of one lane in memory. */
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) at.a[r] = a[r] + s.a_at;
  HT_UNROLL
  for (ht_index v = 0; v < shape.vectors; ++v) at.columns[v] = b[v] - b[0];
  at.b = b[0] + s.b_at;
  HT_UNROLL
  for (ht_index i = 0; i < shape.rows * shape.vectors; ++i) plain[i] = sums[i][0];
  HT_NO_UNROLL
  for (ht_index turns = s.steps / HT_TILE_STEPS; turns > 0; --turns) {
    if (prefetcher->enabled) ht_prefetch(prefetcher);
    ht_tile_steps(plain, shape, &at, s, HT_TILE_STEPS);
  }
  HT_NO_UNROLL
  for (ht_index k = 0; k < s.steps % HT_TILE_STEPS; ++k) ht_tile_steps(plain, shape, &at, s, 1);
  HT_UNROLL
  for (ht_index i = 0; i < shape.rows * shape.vectors; ++i) sums[i] = ht_vsplat(plain[i]);
}

#endif

HT_TARGET_END

#endif
