/* While one block is computed, what the next will read is fetched at an even pace, so that memory
 * and the multipliers are busy at the same time. */
#ifndef HT_KERNELS_PREFETCH_H
#define HT_KERNELS_PREFETCH_H

#include "kernels/tile.h"

HT_TARGET_BEGIN

typedef struct {
  int enabled;
  uintptr_t address;
  ht_index step;
} ht_prefetcher;

HT_INLINE void ht_prefetch(ht_prefetcher* prefetcher) {
  __builtin_prefetch((const void*)prefetcher->address, 0, 2);
  prefetcher->address += (uintptr_t)prefetcher->step;
}

HT_INLINE ht_index ht_prefetches_per_turn(ht_tile_shape shape) {
#if defined(HT_LANE_FACTORS) || HT_LANES == 1
  (void)shape; /* On a core that runs in order, each takes a multiplication's place. */
  return 1;
#else
  return shape.vectors * HT_LANES > HT_PANEL ? 4 : 2;
#endif
}

/* Spreads `floats` over a product of `rows` by `columns`. They need not all exist. */
HT_INLINE ht_prefetcher ht_prefetch_during(ht_index rows, ht_index columns, ht_index depth,
                                           ht_tile_shape shape, const float* base, ht_index first,
                                           ht_index floats) {
  const ht_index bytes = sizeof(float);
  const ht_index tiles =
      ht_ceil_div(rows, shape.rows) * ht_ceil_div(columns, shape.vectors * HT_LANES);
  const ht_index prefetches = tiles * (depth / HT_TILE_STEPS) * ht_prefetches_per_turn(shape);
  const ht_prefetcher prefetcher = {
      1, (uintptr_t)base + (uintptr_t)(first * bytes),
      ht_min(HT_CACHE_LINE, ht_ceil_div(floats * bytes, ht_max(prefetches, 1)))};
  return prefetcher;
}

/* Stays one column of tiles ahead in packed weights. */
HT_INLINE ht_prefetcher ht_prefetch_weights(const ht_panels* b, ht_index rows, ht_index depth,
                                            ht_tile_shape shape) {
  const ht_index width = shape.vectors * HT_LANES;
  return ht_prefetch_during(rows, width, depth, shape, b->data,
                            ht_round_up(width, HT_PANEL) * depth, width * depth);
}

HT_TARGET_END

#endif
