/* The heart of every matrix product: a tile of sums, held in registers while a few rows of A meet
 * a few vectors of B. Shapes are constants in generated code, so the loops over them unroll and
 * the arrays dissolve into registers. */
#ifndef HT_KERNELS_TILE_H
#define HT_KERNELS_TILE_H

#include "kernels/blocks.h"

#define HT_MAX_TILE_ROWS 12
#define HT_MAX_TILE_VECTORS 8
#define HT_MAX_TILE_SUMS 24

/* Steps along the depth in one turn of the inner loop. */
#define HT_TILE_STEPS 4

HT_TARGET_BEGIN

typedef struct {
  ht_index rows, vectors;
} ht_tile_shape;

/* Rows that do not fill whole tiles go to tiles of two thirds the height. That is still enough
 * sums to keep the multipliers busy, and a mix of both heights fits most sizes exactly. */
HT_INLINE ht_tile_shape ht_short_tile(ht_tile_shape tall) {
  const ht_tile_shape shape = {(2 * tall.rows + 2) / 3, tall.vectors};
  return shape;
}

/* How many of `rows` to give to tall tiles, so that the fewest are computed in vain. */
HT_INLINE ht_index ht_rows_in_tall_tiles(ht_index rows, ht_tile_shape tall) {
  const ht_index low = ht_short_tile(tall).rows, rest = rows % tall.rows;
  const int one_less = rows > tall.rows && rest > 0 &&
                       ht_round_up(rest + tall.rows, low) < tall.rows + ht_round_up(rest, low);
  return rows - rest - (one_less ? tall.rows : 0);
}

/* The columns from `begin` to `end` of B, which has `total`. Its rows can be read up to the end of
 * a vector. `begin` is a multiple of both a panel's and a tile's width. */
typedef struct {
  const float* data; /* At column `begin`. */
  ht_index depth_stride, panel_stride;
  ht_index begin, end, total;
} ht_panels;

/* Points at the vectors of the tile at `column`. Any beyond the last repeat the first. */
HT_INLINE void ht_find_vectors(const float** vectors, ht_tile_shape shape, const ht_panels* b,
                               ht_index column) {
  const size_t width = (size_t)shape.vectors * HT_LANES;
  const int ragged = ht_round_up(b->total, HT_LANES) % (ht_index)width != 0;
  const size_t first = (size_t)(column - b->begin) / width * width;
  HT_UNROLL
  for (ht_index v = 0; v < shape.vectors; ++v) {
    const size_t offset = ragged && column + v * HT_LANES >= b->end ? 0 : v * HT_LANES;
    /* Compilers do not see that a tile within one panel needs only one pointer. */
    const size_t within = HT_PANEL % width == 0 ? offset : 0, at = first + offset - within;
    vectors[v] = b->data + (ht_index)(at / HT_PANEL) * b->panel_stride + at % HT_PANEL + within;
  }
}

HT_INLINE void ht_clear_tile(ht_vec* sums, ht_tile_shape shape) {
  HT_UNROLL
  for (ht_index i = 0; i < shape.rows * shape.vectors; ++i) sums[i] = ht_vsplat(0);
}

/* A stretch of the depth: where it starts in each operand, and how it goes on. */
typedef struct {
  ht_index a_at, a_stride, b_at, b_stride, steps;
} ht_stretch;

HT_TARGET_END

#endif
