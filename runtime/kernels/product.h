/* The product of two blocks that fit in the cache, one register tile at a time. Matrix products,
 * Winograd convolution and attention all come down to this. */
#ifndef HT_KERNELS_PRODUCT_H
#define HT_KERNELS_PRODUCT_H

#include "kernels/accumulate.h"
#include "kernels/outlet.h"

HT_TARGET_BEGIN

typedef struct {
  const float* data;
  ht_index row_stride, column_stride;
} ht_matrix;

typedef struct {
  ht_matrix a;
  ht_panels b;
  ht_index rows, depth;
  ht_tile_shape tile;
  ht_prefetcher prefetcher;
} ht_product;

/* A tile with fewer `rows` than its shape computes the last one again, and drops the copies. */
HT_INLINE void ht_multiply_tile(const ht_product* p, ht_tile_shape shape, ht_index rows,
                                ht_index row, ht_index column, ht_prefetcher* prefetcher,
                                ht_epilogue epilogue, ht_outlet outlet) {
  const ht_stretch depth = {0, p->a.column_stride, 0, p->b.depth_stride, p->depth};
  const float* a[HT_MAX_TILE_ROWS];
  const float* b[HT_MAX_TILE_VECTORS];
  ht_vec sums[HT_MAX_TILE_SUMS];
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) {
    a[r] = p->a.data + row * p->a.row_stride + ht_min(r, rows - 1) * p->a.row_stride;
  }
  ht_find_vectors(b, shape, &p->b, column);
  ht_clear_tile(sums, shape);
  ht_accumulate(sums, shape, a, b, depth, prefetcher);
  ht_finish_tile(sums, shape, rows, row, column, p->b.total, epilogue, outlet);
}

HT_INLINE void ht_multiply(const ht_product* p, ht_epilogue epilogue, ht_outlet outlet) {
  const ht_tile_shape tall = p->tile, low = ht_short_tile(tall);
  const ht_index tall_rows = ht_rows_in_tall_tiles(p->rows, tall);
  ht_prefetcher prefetcher = p->prefetcher;
  HT_NO_UNROLL
  for (ht_index column = p->b.begin; column < p->b.end; column += tall.vectors * HT_LANES) {
    HT_NO_UNROLL
    for (ht_index row = 0; row < tall_rows; row += tall.rows) {
      ht_multiply_tile(p, tall, tall.rows, row, column, &prefetcher, epilogue, outlet);
    }
    HT_NO_UNROLL
    for (ht_index row = tall_rows; row < p->rows; row += low.rows) {
      ht_multiply_tile(p, low, ht_min(low.rows, p->rows - row), row, column, &prefetcher, epilogue,
                       outlet);
    }
  }
}

/* Copies b [depth, columns] into panels, and fills the last vector of each row with zeros. */
HT_INLINE void ht_pack_panels(float* panels, ht_matrix b, ht_index depth, ht_index columns) {
  HT_NO_UNROLL
  for (ht_index column = 0; column < columns; column += HT_LANES) {
    const ht_index count = ht_block_size(column, HT_LANES, columns);
    float* to = panels + column / HT_PANEL * depth * HT_PANEL + column % HT_PANEL;
    HT_NO_UNROLL
    for (ht_index k = 0; k < depth; ++k) {
      const float* from = b.data + k * b.row_stride + column * b.column_stride;
      ht_vstore(to + k * HT_PANEL, ht_vload_strided(from, b.column_stride, count));
    }
  }
}

HT_TARGET_END

#endif
