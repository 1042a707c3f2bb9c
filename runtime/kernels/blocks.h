/* How the routines cut sizes into blocks, and weights into panels. */
#ifndef HT_KERNELS_BLOCKS_H
#define HT_KERNELS_BLOCKS_H

#include "vector.h"

/* Weights lie in panels of this many columns, each [depth][HT_PANEL]: a cache line a step. */
#define HT_PANEL 16
#define HT_PANEL_VECTORS (HT_PANEL / HT_LANES)

#define HT_CACHE_LINE 64

/* The size of the block at `start`, when `total` is cut into blocks. Unlike a plain minimum, it is
 * a constant if the cut is known to be even. */
HT_INLINE ht_index ht_block_size(ht_index start, ht_index block, ht_index total) {
  if (total <= block) return total;
  return total % block == 0 ? block : ht_min(block, total - start);
}

HT_INLINE ht_index ht_round_up(ht_index size, ht_index multiple) {
  return ht_ceil_div(size, multiple) * multiple;
}

/* Whether 0 <= index < size. */
HT_INLINE int ht_within(ht_index index, ht_index size) { return (size_t)index < (size_t)size; }

#endif
