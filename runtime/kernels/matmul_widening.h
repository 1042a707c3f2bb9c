/* a [rows, depth] times constant weights that stay small in memory. A few rows widen them in
 * registers. More rows share a strip of columns that is first widened into scratch. */
#ifndef HT_KERNELS_MATMUL_WIDENING_H
#define HT_KERNELS_MATMUL_WIDENING_H

#include "kernels/matvec.h"

HT_TARGET_BEGIN

typedef struct {
  const float* a;
  const void* words;
  const float *scales, *zero_points;
  ht_index format, has_zero_points, block; /* As in ht_weights. */
  ht_index rows, columns, depth;
  ht_index a_row_stride, a_column_stride;
  /* A tile of work is a block of rows by a block of columns. Up to `few_rows` are one block. */
  ht_index few_rows, row_block, column_block;
  ht_index strip; /* Whole panels and whole register tiles. */
  ht_index tile_rows, tile_vectors;
} ht_matmul_widening_problem;

HT_INLINE void ht_multiply_strip(const ht_matmul_widening_problem* p, const ht_weights* w,
                                 ht_index row, ht_index column, float* scratch,
                                 ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index columns = ht_block_size(column, p->strip, p->columns);
  const ht_index panel_floats = ht_words_in_panel(w) * ht_word_steps(w);
  const ht_index strip_words = p->strip / HT_PANEL * ht_words_in_panel(w);
  const float* words = w->words + column / HT_PANEL * ht_words_in_panel(w);
  const int is_wide = w->format == HT_WEIGHTS_F32;
  const ht_outlet outlet = {.args = epilogue_args, .first_row = row};
  ht_product product = {
      .a = {p->a + row * p->a_row_stride, p->a_row_stride, p->a_column_stride},
      .b = {is_wide ? words : scratch, HT_PANEL, panel_floats, column, column + columns,
            p->columns},
      .rows = ht_block_size(row, p->row_block, p->rows),
      .depth = p->depth,
      .tile = {p->tile_rows, p->tile_vectors},
  };
  product.prefetcher = ht_prefetch_during(product.rows, p->strip, p->depth, product.tile, words,
                                          strip_words, strip_words);
  HT_NO_UNROLL
  for (ht_index i = 0; !is_wide && i * HT_PANEL < columns; ++i) {
    ht_widen_panel(scratch + i * panel_floats, w, column / HT_PANEL + i);
  }
  ht_multiply(&product, epilogue, outlet);
}

HT_INLINE void ht_matmul_widening(const ht_matmul_widening_problem* p, ht_index begin, ht_index end,
                                  void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_weights w = {(const float*)p->words, p->scales, p->zero_points, p->format,
                        p->has_zero_points,     p->depth,  p->columns,     p->block};
  const ht_index column_blocks = ht_ceil_div(p->columns, p->column_block);
  if (p->rows <= p->few_rows) {
    const ht_matrix a = {p->a, p->a_row_stride, p->a_column_stride};
    ht_matvec(a, p->rows, &w, begin * p->column_block, ht_min(end * p->column_block, p->columns),
              epilogue, epilogue_args);
    return;
  }
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index first = tile % column_blocks * p->column_block;
    const ht_index last = ht_min(first + p->column_block, p->columns);
    HT_NO_UNROLL
    for (ht_index column = first; column < last; column += p->strip) {
      ht_multiply_strip(p, &w, tile / column_blocks * p->row_block, column, (float*)scratch,
                        epilogue, epilogue_args);
    }
  }
}

HT_TARGET_END

#endif
