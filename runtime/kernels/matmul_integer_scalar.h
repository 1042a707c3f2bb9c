/* The 8-bit matrix product without vectors, in a tile small enough for the integer registers. */
#ifndef HT_KERNELS_MATMUL_INTEGER_SCALAR_H
#define HT_KERNELS_MATMUL_INTEGER_SCALAR_H

#include "kernels/integer_product.h"

typedef ht_integer_product ht_matmul_integer_scalar_problem;

/* sum + a[0] * first + a[1] * second */
HT_INLINE uint32_t ht_add_two_products(uint32_t sum, const int16_t* a, int32_t first,
                                       int32_t second) {
#if defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_BIG_ENDIAN)
  typedef uint32_t word __attribute__((may_alias));
  uint32_t b;
  __asm__("pkhbt %0, %1, %2, lsl #16" : "=r"(b) : "r"(first), "r"(second));
  __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(*(const word*)a), "r"(b));
  return sum;
#else
  return sum + (uint32_t)(a[0] * first) + (uint32_t)(a[1] * second);
#endif
}

HT_INLINE void ht_multiply_scalar_tile(const ht_integer_product* p, const void* copies,
                                       ht_index rows, ht_index column, ht_vec* results) {
  const ht_index depth = ht_round_up(p->depth, 2), within_panel = column % p->panel;
  const uint8_t* b = (const uint8_t*)p->b + (column - within_panel) * depth + 2 * within_panel;
  const char* a[HT_MAX_TILE_ROWS];
  uint32_t sums[HT_MAX_TILE_SUMS];
  ht_find_copies(a, p, copies, rows);
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * p->tile_vectors; ++i) sums[i] = 0;
  HT_NO_UNROLL
  for (ht_index k = 0; k < depth; k += 2, b += 2 * p->panel) {
    HT_UNROLL
    for (ht_index v = 0; v < p->tile_vectors; ++v) {
      const uint8_t* pair = b + 2 * v;
      const int32_t first = ht_byte_at(pair, 0, p->b_is_signed);
      const int32_t second = ht_byte_at(pair, 1, p->b_is_signed);
      HT_UNROLL
      for (ht_index r = 0; r < p->tile_rows; ++r) {
        uint32_t* sum = &sums[r * p->tile_vectors + v];
        *sum = ht_add_two_products(*sum, (const int16_t*)a[r] + k, first, second);
      }
    }
  }
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * p->tile_vectors; ++i) {
    results[i] = (ht_vec)(ht_uvec){sums[i]};
  }
}

HT_INLINE void ht_matmul_integer_scalar(const ht_matmul_integer_scalar_problem* p, ht_index begin,
                                        ht_index end, void* scratch, ht_epilogue epilogue,
                                        const void* epilogue_args) {
  ht_multiply_integers(p, ht_multiply_scalar_tile, begin, end, scratch, epilogue, epilogue_args);
}

#endif
