/* a [rows, depth] times b [depth, columns], for a processor with one lane and little memory.
 * Weights are not padded, and all layers share one copy of the code, which calls their epilogues.
 */
#ifndef HT_KERNELS_MATMUL_COMPACT_H
#define HT_KERNELS_MATMUL_COMPACT_H

#include "kernels/blocks.h"
#include "kernels/epilogue.h"

/* The side of a tile of sums: 16 of them and their operands fit 32 registers. */
#define HT_COMPACT_TILE 4

HT_TARGET_BEGIN

typedef struct {
  const float *a, *b;
  ht_index rows, columns, depth;
  ht_index a_row_stride, a_column_stride, b_row_stride, b_column_stride;
} ht_matmul_compact_problem, ht_matvec_compact_problem;

/* Where results go, and the place of the product in a larger one. */
typedef struct {
  ht_epilogue epilogue;
  const void* args;
  ht_index first_row, first_column;
} ht_compact_outlet;

/* The height and width are constants. A width above 1 needs b's columns side by side. */
HT_INLINE void ht_sum_compact_tile(const ht_matmul_compact_problem* p, ht_index row,
                                   ht_index column, ht_index height, ht_index width,
                                   ht_vec* results) {
  const float* a = p->a + row * p->a_row_stride;
  const float* b = p->b + column * p->b_column_stride;
  ht_vec sums[HT_COMPACT_TILE * HT_COMPACT_TILE];
  HT_UNROLL
  for (ht_index i = 0; i < height * width; ++i) sums[i] = ht_vsplat(0);
  HT_NO_UNROLL
  for (ht_index k = 0; k < p->depth; ++k) {
    HT_UNROLL
    for (ht_index i = 0; i < height * width; ++i) {
      const float factor = a[i / width * p->a_row_stride + k * p->a_column_stride];
      const float weight = b[k * p->b_row_stride + i % width];
      sums[i] = ht_vaccumulate(sums[i], ht_vsplat(factor), ht_vsplat(weight));
    }
  }
  HT_UNROLL
  for (ht_index i = 0; i < height * width; ++i) results[i] = sums[i];
}

HT_INLINE int ht_has_whole_tile(const ht_matmul_compact_problem* p, ht_index column) {
  return p->b_column_stride == 1 && column + HT_COMPACT_TILE <= p->columns;
}

/* One row, from `column` on. */
HT_INLINE void ht_multiply_row(const ht_matmul_compact_problem* p, ht_index row, ht_index column,
                               ht_compact_outlet out) {
  while (column < p->columns) {
    ht_vec sums[HT_COMPACT_TILE];
    const ht_index width = ht_has_whole_tile(p, column) ? HT_COMPACT_TILE : 1;
    if (width == 1) {
      ht_sum_compact_tile(p, row, column, 1, 1, sums);
    } else {
      ht_sum_compact_tile(p, row, column, 1, HT_COMPACT_TILE, sums);
    }
    HT_NO_UNROLL
    for (ht_index i = 0; i < width; ++i, ++column)
      out.epilogue(out.args, out.first_row + row, out.first_column + column, 1, sums[i]);
  }
}

/* The rows of a tile that starts at `row`, or as many of them as there are. */
HT_SHARED void ht_multiply_rows(const ht_matmul_compact_problem* p, ht_index row,
                                ht_compact_outlet out) {
  const ht_index height = ht_min(HT_COMPACT_TILE, p->rows - row);
  ht_index column = 0;
  for (; height == HT_COMPACT_TILE && ht_has_whole_tile(p, column); column += HT_COMPACT_TILE) {
    ht_vec sums[HT_COMPACT_TILE * HT_COMPACT_TILE];
    ht_sum_compact_tile(p, row, column, HT_COMPACT_TILE, HT_COMPACT_TILE, sums);
    HT_NO_UNROLL
    for (ht_index i = 0; i < HT_COMPACT_TILE * HT_COMPACT_TILE; ++i) {
      out.epilogue(out.args, out.first_row + row + i / HT_COMPACT_TILE,
                   out.first_column + column + i % HT_COMPACT_TILE, 1, sums[i]);
    }
  }
  HT_NO_UNROLL
  for (ht_index r = 0; r < height; ++r) ht_multiply_row(p, row + r, column, out);
}

/* A tile of work is HT_COMPACT_TILE rows. */
HT_SHARED void ht_matmul_compact(const ht_matmul_compact_problem* p, ht_index begin, ht_index end,
                                 void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_compact_outlet out = {epilogue, epilogue_args, 0, 0};
  (void)scratch;
  for (ht_index tile = begin; tile < end; ++tile) ht_multiply_rows(p, tile * HT_COMPACT_TILE, out);
}

/* Less code, for products that never have the rows for a tile. A tile of work is a row. */
HT_SHARED void ht_matvec_compact(const ht_matvec_compact_problem* p, ht_index begin, ht_index end,
                                 void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_compact_outlet out = {epilogue, epilogue_args, 0, 0};
  (void)scratch;
  for (ht_index row = begin; row < end; ++row) ht_multiply_row(p, row, 0, out);
}

HT_TARGET_END

#endif
