/* The inner loop of every product of floats. ht_accumulate() adds a stretch of the depth to a
 * tile's sums, given the start of each of its rows of A and of each of its vectors of B.
 *
 * This one broadcasts each element of A. The headers below have it for other kinds of processor. */
#ifndef HT_KERNELS_ACCUMULATE_H
#define HT_KERNELS_ACCUMULATE_H

#include "kernels/accumulate_lanes.h"
#include "kernels/accumulate_scalar.h"
#include "kernels/prefetch.h"

HT_TARGET_BEGIN

#if HT_LANES > 1 && !defined(HT_LANE_FACTORS)

HT_INLINE void ht_tile_step(ht_vec* sums, ht_tile_shape shape, const float* const* a, ht_index a_at,
                            const float* const* b, ht_index b_at) {
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) {
    const ht_vec factor = ht_vsplat(a[r][a_at]);
    HT_UNROLL
    for (ht_index v = 0; v < shape.vectors; ++v) {
      ht_vec* sum = &sums[r * shape.vectors + v];
      *sum = ht_vaccumulate(*sum, factor, ht_vload(b[v] + b_at));
    }
  }
}

HT_INLINE void ht_accumulate(ht_vec* sums, ht_tile_shape shape, const float* const* a,
                             const float* const* b, ht_stretch s, ht_prefetcher* prefetcher) {
  const ht_index rest = s.steps % HT_TILE_STEPS;
  HT_NO_UNROLL
  for (ht_index k = 0; k < s.steps - rest; k += HT_TILE_STEPS) {
    HT_UNROLL
    for (ht_index i = 0; i < HT_TILE_STEPS; ++i) {
      if (prefetcher->enabled && i % (HT_TILE_STEPS / ht_prefetches_per_turn(shape)) == 0) {
        ht_prefetch(prefetcher);
      }
      ht_tile_step(sums, shape, a, s.a_at + (k + i) * s.a_stride, b, s.b_at + (k + i) * s.b_stride);
    }
  }
  for (ht_index k = s.steps - rest; k < s.steps; ++k) {
    ht_tile_step(sums, shape, a, s.a_at + k * s.a_stride, b, s.b_at + k * s.b_stride);
  }
}

#endif

HT_TARGET_END

#endif
