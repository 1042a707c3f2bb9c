/* The 8-bit product with ht_idot_mixed_quads(), which takes four steps of the depth at once. One of
 * its operands is signed and the other is not, so the copy of a has the sign that b lacks. */
#ifndef HT_KERNELS_MATMUL_INTEGER_VNNI_H
#define HT_KERNELS_MATMUL_INTEGER_VNNI_H

#include "kernels/integer_product.h"

HT_TARGET_BEGIN

typedef ht_integer_product ht_matmul_integer_vnni_problem;

/* A tile is one panel wide. */
HT_INLINE void ht_vnni_tile(const ht_integer_product* p, const void* copies, ht_index rows,
                            ht_index column, ht_vec* results) {
  typedef int32_t quad __attribute__((may_alias));
  const ht_index quads = ht_ceil_div(p->depth, 4);
  const int32_t* b = (const int32_t*)p->b + column * quads;
  const char* a[HT_MAX_TILE_ROWS];
  ht_ivec sums[HT_MAX_TILE_SUMS];
  ht_find_copies(a, p, copies, rows);
  ht_start_moved_sums(p, sums, column);
  HT_NO_UNROLL
  for (ht_index k = 0; k < quads; ++k, b += HT_PANEL) {
    __builtin_prefetch((const void*)((uintptr_t)b + (uintptr_t)(4 * HT_PANEL * quads)), 0, 2);
    HT_UNROLL
    for (ht_index r = 0; r < p->tile_rows; ++r) {
      const ht_ivec factors = ht_isplat(((const quad*)a[r])[k]);
      HT_UNROLL
      for (ht_index v = 0; v < p->tile_vectors; ++v) {
        const ht_ivec weights = ht_iload_i32(b + v * HT_LANES, HT_LANES);
        ht_ivec* sum = &sums[r * p->tile_vectors + v];
        *sum = p->b_is_signed ? ht_idot_mixed_quads(*sum, factors, weights)
                              : ht_idot_mixed_quads(*sum, weights, factors);
      }
    }
  }
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * p->tile_vectors; ++i) results[i] = (ht_vec)sums[i];
}

HT_INLINE void ht_matmul_integer_vnni(const ht_matmul_integer_vnni_problem* p, ht_index begin,
                                      ht_index end, void* scratch, ht_epilogue epilogue,
                                      const void* epilogue_args) {
  ht_multiply_integers(p, ht_vnni_tile, begin, end, scratch, epilogue, epilogue_args);
}

HT_TARGET_END

#endif
