/* 8-bit a [rows, depth] times dense 8-bit b [depth, columns], in 32-bit sums, for a processor with
 * one lane and little memory. It needs no scratch and no padding. A tile of work is a row, and the
 * epilogue's value holds the bits of a sum. */
#ifndef HT_KERNELS_MATMUL_INTEGER_COMPACT_H
#define HT_KERNELS_MATMUL_INTEGER_COMPACT_H

#include "integer_vector.h"
#include "kernels/blocks.h"
#include "kernels/epilogue.h"

/* With their operands and addresses, this many sums fill Arm's 14 integer registers. */
#define HT_INTEGER_SUMS 8

HT_TARGET_BEGIN

typedef struct {
  const void *a, *b;
  ht_index columns, depth;
  ht_index a_row_stride, a_column_stride;
  ht_index a_is_signed, b_is_signed;
} ht_matmul_integer_compact_problem;

/* `width` is a constant. */
HT_INLINE void ht_sum_bytes(const ht_matmul_integer_compact_problem* p, ht_index row,
                            ht_index column, ht_index width, ht_vec* results) {
  uint32_t sums[HT_INTEGER_SUMS];
  HT_UNROLL
  for (ht_index i = 0; i < width; ++i) sums[i] = 0;
  HT_NO_UNROLL
  for (ht_index k = 0; k < p->depth; ++k) {
    const int32_t factor =
        ht_byte_at(p->a, row * p->a_row_stride + k * p->a_column_stride, p->a_is_signed);
    HT_UNROLL
    for (ht_index i = 0; i < width; ++i)
      sums[i] += (uint32_t)(factor * ht_byte_at(p->b, k * p->columns + column + i, p->b_is_signed));
  }
  HT_UNROLL
  for (ht_index i = 0; i < width; ++i) results[i] = (ht_vec)(ht_uvec){sums[i]};
}

HT_INLINE void ht_matmul_integer_compact(const ht_matmul_integer_compact_problem* p, ht_index begin,
                                         ht_index end, void* scratch, ht_epilogue epilogue,
                                         const void* epilogue_args) {
  (void)scratch;
  for (ht_index row = begin; row < end; ++row) {
    HT_NO_UNROLL
    for (ht_index column = 0; column < p->columns; column += HT_INTEGER_SUMS) {
      const ht_index width = ht_block_size(column, HT_INTEGER_SUMS, p->columns);
      ht_vec sums[HT_INTEGER_SUMS];
      if (width == HT_INTEGER_SUMS) {
        ht_sum_bytes(p, row, column, HT_INTEGER_SUMS, sums);
      } else {
        ht_sum_bytes(p, row, column, p->columns % HT_INTEGER_SUMS, sums);
      }
      HT_NO_UNROLL
      for (ht_index i = 0; i < width; ++i) epilogue(epilogue_args, row, column + i, 1, sums[i]);
    }
  }
}

HT_TARGET_END

#endif
