/* 8-bit a [rows, depth] times packed 8-bit b [depth, columns], in 32-bit sums. Both are widened to
 * 16 bits and multiplied two steps of the depth at a time, so nothing can saturate. The epilogue's
 * value holds the bits of the sums. */
#ifndef HT_KERNELS_MATMUL_INTEGER_H
#define HT_KERNELS_MATMUL_INTEGER_H

#include "integer_vector.h"
#include "kernels/tile.h"

HT_TARGET_BEGIN

#define HT_PANEL_VECTORS (HT_PANEL / HT_LANES)

typedef struct {
  const void* a;
  const void* b; /* Panels, each [depth / 2][HT_PANEL][2], filled up with zeros. */
  ht_index rows, columns, depth;
  ht_index a_row_stride, a_column_stride;
  ht_index a_is_signed, b_is_signed;
  ht_index row_block, column_block, tile_rows;
} ht_matmul_integer_problem;

typedef int32_t ht_pair __attribute__((may_alias));

HT_INLINE void ht_widen_rows(const ht_matmul_integer_problem* p, ht_index first, ht_index rows,
                             int16_t* __restrict to) {
  const int8_t* as_signed = (const int8_t*)p->a;
  const uint8_t* as_unsigned = (const uint8_t*)p->a;
  for (ht_index row = first; row < first + rows; ++row, to += ht_round_up(p->depth, 2)) {
    for (ht_index k = 0; k < p->depth; ++k) {
      const ht_index at = row * p->a_row_stride + k * p->a_column_stride;
      to[k] = (int16_t)(p->a_is_signed ? as_signed[at] : as_unsigned[at]);
    }
    if (p->depth % 2 != 0) to[p->depth] = 0;
  }
}

HT_INLINE ht_ivec ht_widen_pairs(const uint8_t* bytes, ht_index is_signed) {
  typedef int8_t signed_bytes __attribute__((vector_size(2 * HT_LANES), may_alias));
  typedef uint8_t unsigned_bytes __attribute__((vector_size(2 * HT_LANES), may_alias));
  typedef int16_t pairs __attribute__((vector_size(sizeof(ht_ivec))));
  return (ht_ivec)(is_signed ? __builtin_convertvector(*(const signed_bytes*)bytes, pairs)
                             : __builtin_convertvector(*(const unsigned_bytes*)bytes, pairs));
}

/* A tile with fewer `rows` than its shape computes the last one again. */
HT_INLINE void ht_multiply_integer_tile(const ht_matmul_integer_problem* p, const ht_pair* a,
                                        ht_index rows, const uint8_t* panel, ht_vec* results) {
  const ht_index pairs = ht_ceil_div(p->depth, 2);
  ht_ivec sums[HT_MAX_TILE_SUMS];
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * HT_PANEL_VECTORS; ++i) sums[i] = ht_isplat(0);
  HT_NO_UNROLL
  for (ht_index k = 0; k < pairs; ++k, panel += 2 * HT_PANEL) {
    __builtin_prefetch((const void*)((uintptr_t)panel + (uintptr_t)(2 * HT_PANEL * pairs)), 0, 2);
    HT_UNROLL
    for (ht_index r = 0; r < p->tile_rows; ++r) {
      const ht_ivec factors = ht_isplat(a[ht_min(r, rows - 1) * pairs + k]);
      HT_UNROLL
      for (ht_index v = 0; v < HT_PANEL_VECTORS; ++v) {
        ht_ivec* sum = &sums[r * HT_PANEL_VECTORS + v];
        *sum = ht_iadd(
            *sum, ht_idot_pairs(factors, ht_widen_pairs(panel + 2 * HT_LANES * v, p->b_is_signed)));
      }
    }
  }
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * HT_PANEL_VECTORS; ++i) results[i] = (ht_vec)sums[i];
}

HT_INLINE void ht_matmul_integer(const ht_matmul_integer_problem* p, ht_index begin, ht_index end,
                                 void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index pairs = ht_ceil_div(p->depth, 2);
  const ht_index column_blocks = ht_ceil_div(p->columns, p->column_block);
  const ht_tile_shape shape = {p->tile_rows, HT_PANEL_VECTORS};
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index first_row = tile / column_blocks * p->row_block;
    const ht_index first_column = tile % column_blocks * p->column_block;
    const ht_index rows = ht_block_size(first_row, p->row_block, p->rows);
    const ht_index end_column = ht_min(first_column + p->column_block, p->columns);
    const ht_outlet outlet = {epilogue_args, first_row, 0};
    if (tile == begin || first_column == 0) ht_widen_rows(p, first_row, rows, (int16_t*)scratch);
    HT_NO_UNROLL
    for (ht_index column = first_column; column < end_column; column += HT_PANEL) {
      const uint8_t* panel = (const uint8_t*)p->b + column * 2 * pairs;
      HT_NO_UNROLL
      for (ht_index row = 0; row < rows; row += shape.rows) {
        const ht_index count = ht_min(shape.rows, rows - row);
        ht_vec sums[HT_MAX_TILE_SUMS];
        ht_multiply_integer_tile(p, (const ht_pair*)scratch + row * pairs, count, panel, sums);
        ht_finish_tile(sums, shape, count, row, column, p->columns, epilogue, outlet);
      }
    }
  }
}

HT_TARGET_END

#endif
