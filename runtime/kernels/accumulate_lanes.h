/* ht_accumulate() where a vector can be multiplied by a lane of another, as in NEON. */
#ifndef HT_KERNELS_ACCUMULATE_LANES_H
#define HT_KERNELS_ACCUMULATE_LANES_H

#include "kernels/prefetch.h"

HT_TARGET_BEGIN

#ifdef HT_LANE_FACTORS

#define HT_MAX_BATCH 8

/* How many vectors of B to load at once: as many pairs as leave one register free. */
HT_INLINE ht_index ht_batch_size(ht_tile_shape shape) {
  const ht_index factors = ht_ceil_div(shape.rows * HT_LANE_FACTORS, HT_LANES);
  const ht_index room = HT_REGISTERS - 1 - shape.rows * shape.vectors - factors;
  return ht_max(2, ht_min(room / 2 * 2, HT_MAX_BATCH));
}

/* Where a tile stands in its operands. */
typedef struct {
  const float *a[HT_MAX_TILE_ROWS], *b;
  ht_index a_stride, b_moves[HT_MAX_TILE_VECTORS]; /* From each vector to the next. */
} ht_cursor;

HT_INLINE const float* ht_advance(const float* p, ht_index floats) {
  p += floats;
#ifdef __arm__
  /* Here a load takes no offset, but moves its pointer for free. If the compiler saw through this,
   * it would derive each address from a counter instead, with more registers than it has. */
  __asm__("" : "+r"(p));
#endif
  return p;
}

/* Takes one step, or HT_LANE_FACTORS of them if they lie side by side in A. A register holds a
 * row's factors for all, and ht_vaccumulate_lane() multiplies by one of its lanes.
 *
 * That function is volatile assembly, so the instructions stay in this order. Left to itself, a
 * compiler hoists loads until sums spill. And a core that runs in order waits at every change from
 * loading to multiplying, so loads come in batches. */
HT_INLINE void ht_tile_steps(ht_vec* sums, ht_tile_shape shape, ht_cursor* at, ht_index steps) {
  const ht_index batch = ht_batch_size(shape), vectors = steps * shape.vectors;
  ht_factors factors[HT_MAX_TILE_ROWS];
  ht_vec loaded[HT_MAX_BATCH];
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) {
    factors[r] = steps == 1 ? ht_one_factor(*at->a[r]) : *(const ht_factors*)at->a[r];
    at->a[r] = ht_advance(at->a[r], steps * at->a_stride);
  }
  HT_UNROLL
  for (ht_index i = 0; i < vectors; i += batch) {
    HT_UNROLL
    for (ht_index j = 0; j < batch; ++j) {
      if (i + j < vectors) {
        loaded[j] = ht_vload(at->b);
        at->b = ht_advance(at->b, at->b_moves[(i + j) % shape.vectors]);
      }
    }
    HT_UNROLL
    for (ht_index j = 0; j < batch; ++j) {
      const ht_index step = (i + j) / shape.vectors, v = (i + j) % shape.vectors;
      HT_UNROLL
      for (ht_index r = 0; r < shape.rows; ++r) {
        ht_vec* sum = &sums[r * shape.vectors + v];
        if (step < steps) *sum = ht_vaccumulate_lane(*sum, loaded[j], factors[r], step);
      }
    }
  }
}

HT_INLINE void ht_accumulate(ht_vec* sums, ht_tile_shape shape, const float* const* a,
                             const float* const* b, ht_stretch s, ht_prefetcher* prefetcher) {
  ht_cursor at;
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) at.a[r] = a[r] + s.a_at;
  HT_UNROLL
  for (ht_index v = 0; v < shape.vectors; ++v) {
    at.b_moves[v] = v + 1 < shape.vectors ? b[v + 1] - b[v] : s.b_stride - (b[v] - b[0]);
  }
  at.b = b[0] + s.b_at;
  at.a_stride = s.a_stride;
  if (s.a_stride != 1) {
    HT_NO_UNROLL
    for (ht_index k = 0; k < s.steps; ++k) ht_tile_steps(sums, shape, &at, 1);
    return;
  }
  HT_NO_UNROLL
  for (ht_index turns = s.steps / HT_TILE_STEPS; turns > 0; --turns) {
    if (prefetcher->enabled) ht_prefetch(prefetcher);
    HT_UNROLL
    for (ht_index i = 0; i < HT_TILE_STEPS; i += HT_LANE_FACTORS) {
      ht_tile_steps(sums, shape, &at, HT_LANE_FACTORS);
    }
  }
  HT_UNROLL
  for (ht_index i = 0; i < HT_TILE_STEPS - 1; ++i) {
    if (i < s.steps % HT_TILE_STEPS) ht_tile_steps(sums, shape, &at, 1);
  }
}

#endif

HT_TARGET_END

#endif
