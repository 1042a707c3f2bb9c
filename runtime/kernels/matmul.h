/* a [rows, depth] times b [depth, columns], which is also a pointwise convolution. A tile of work
 * is a block of rows by a block of columns, through the whole depth. */
#ifndef HT_KERNELS_MATMUL_H
#define HT_KERNELS_MATMUL_H

#include "kernels/matvec.h"
#include "kernels/product.h"

HT_TARGET_BEGIN

typedef struct {
  const float *a, *b;
  ht_index rows, columns, depth;
  ht_index a_row_stride, a_column_stride;
  /* If b_panel_stride is not 0, b is read in place, as panels that far apart. Otherwise each block
   * of its columns is first packed into scratch. */
  ht_index b_row_stride, b_column_stride, b_panel_stride;
  ht_index row_block, column_block;
  ht_index tile_rows, tile_vectors;
  ht_index prefetch_a, prefetch_b, unroll_epilogue;
  ht_index few_rows; /* Up to so many go through packed weights one by one. */
} ht_matmul_problem;

HT_INLINE void ht_matmul(const ht_matmul_problem* p, ht_index begin, ht_index end, void* scratch,
                         ht_epilogue epilogue, const void* epilogue_args) {
  if (p->few_rows > 0 && p->rows <= p->few_rows) {
    const ht_matrix a = {p->a, p->a_row_stride, p->a_column_stride};
    const ht_weights b = {p->b, NULL, NULL, HT_WEIGHTS_F32, 0, p->depth, p->columns, p->depth};
    ht_matvec(a, p->rows, &b, begin * p->column_block, ht_min(end * p->column_block, p->columns),
              epilogue, epilogue_args);
    return;
  }
  const int packs = p->b_panel_stride == 0;
  const ht_index row_blocks = ht_ceil_div(p->rows, p->row_block);
  const ht_index column_blocks = ht_ceil_div(p->columns, p->column_block);
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    /* Neighbouring tiles share their packed b, or else their a. */
    const ht_index row = (packs ? tile % row_blocks : tile / column_blocks) * p->row_block;
    const ht_index column = (packs ? tile / row_blocks : tile % column_blocks) * p->column_block;
    const ht_index columns = ht_block_size(column, p->column_block, p->columns);
    const ht_outlet outlet = {epilogue_args, row, p->unroll_epilogue != 0};
    ht_product product = {
        .a = {p->a + row * p->a_row_stride, p->a_row_stride, p->a_column_stride},
        .b = {p->b + column / HT_PANEL * p->b_panel_stride, p->b_row_stride, p->b_panel_stride,
              column, column + columns, p->columns},
        .rows = ht_block_size(row, p->row_block, p->rows),
        .depth = p->depth,
        .tile = {p->tile_rows, p->tile_vectors},
    };
    if (p->prefetch_b) {
      product.prefetcher = ht_prefetch_weights(&product.b, product.rows, p->depth, product.tile);
    } else if (p->prefetch_a) {
      const ht_index block = p->row_block * p->a_row_stride;
      product.prefetcher = ht_prefetch_during(p->row_block, p->column_block, p->depth, product.tile,
                                              product.a.data, block, block);
    }
    if (packs) {
      const ht_matrix b = {p->b + column * p->b_column_stride, p->b_row_stride, p->b_column_stride};
      if (tile == begin || row == 0) ht_pack_panels((float*)scratch, b, p->depth, columns);
      product.b.data = (const float*)scratch;
      product.b.depth_stride = HT_PANEL;
      product.b.panel_stride = p->depth * HT_PANEL;
    }
    ht_multiply(&product, epilogue, outlet);
  }
}

HT_TARGET_END

#endif
