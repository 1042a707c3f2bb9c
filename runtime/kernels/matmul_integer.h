/* The 8-bit matrix product. Both operands are widened to 16 bits and multiplied two steps of the
 * depth at a time, so nothing can saturate. */
#ifndef HT_KERNELS_MATMUL_INTEGER_H
#define HT_KERNELS_MATMUL_INTEGER_H

#include "kernels/integer_product.h"

HT_TARGET_BEGIN

#define HT_PANEL_VECTORS (HT_PANEL / HT_LANES)

typedef ht_integer_product ht_matmul_integer_problem;
typedef int32_t ht_pair __attribute__((may_alias));

HT_INLINE ht_ivec ht_widen_pairs(const uint8_t* bytes, ht_index is_signed) {
  typedef int8_t signed_bytes __attribute__((vector_size(2 * HT_LANES), may_alias));
  typedef uint8_t unsigned_bytes __attribute__((vector_size(2 * HT_LANES), may_alias));
  typedef int16_t pairs __attribute__((vector_size(sizeof(ht_ivec))));
  return (ht_ivec)(is_signed ? __builtin_convertvector(*(const signed_bytes*)bytes, pairs)
                             : __builtin_convertvector(*(const unsigned_bytes*)bytes, pairs));
}

HT_INLINE void ht_multiply_integer_tile(const ht_matmul_integer_problem* p, const void* copies,
                                        ht_index rows, ht_index column, ht_vec* results) {
  const ht_index pairs = ht_ceil_div(p->depth, 2);
  const ht_pair* a = (const ht_pair*)copies;
  const uint8_t* panel = (const uint8_t*)p->b + column * 2 * pairs;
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
  ht_multiply_integers(p, ht_widen_row, ht_multiply_integer_tile, begin, end, scratch, epilogue,
                       epilogue_args);
}

HT_TARGET_END

#endif
