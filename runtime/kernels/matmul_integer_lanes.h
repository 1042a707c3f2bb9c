/* The 8-bit matrix product where a vector can be multiplied by a lane of another. Both operands are
 * widened to 16 bits. ht_iaccumulate_lane() adds eight columns of b, times a factor, to two sums.
 */
#ifndef HT_KERNELS_MATMUL_INTEGER_LANES_H
#define HT_KERNELS_MATMUL_INTEGER_LANES_H

#include "kernels/integer_product.h"

#define HT_SHORT_FACTORS 4

HT_TARGET_BEGIN

typedef ht_integer_product ht_matmul_integer_lanes_problem;

/* Eight columns of b, each with the bytes of steps 2 * pair and 2 * pair + 1 in its lane. */
HT_INLINE ht_shorts ht_load_pairs(const ht_integer_product* p, const uint8_t* b, ht_index pair) {
  typedef int16_t stored __attribute__((vector_size(sizeof(ht_shorts)), may_alias));
  const stored* v = (const stored*)b;
  if (p->group == 2) return v[pair * HT_PANEL / 8];
  return pair == 0 ? __builtin_shufflevector(v[0], v[1], 0, 2, 4, 6, 8, 10, 12, 14)
                   : __builtin_shufflevector(v[0], v[1], 1, 3, 5, 7, 9, 11, 13, 15);
}

/* Widens the first or the second byte of each lane. */
HT_INLINE ht_shorts ht_widen_byte(ht_shorts pairs, ht_index second, ht_index is_signed) {
  typedef uint16_t bits __attribute__((vector_size(sizeof(ht_shorts))));
  const bits on_top = second ? (bits)pairs : (bits)pairs << 8;
  return is_signed ? (ht_shorts)on_top >> 8 : (ht_shorts)(on_top >> 8);
}

/* Takes up to HT_SHORT_FACTORS steps, from step k on. */
HT_INLINE void ht_widening_steps(const ht_integer_product* p, ht_ivec* sums, const char* const* a,
                                 const uint8_t* b, ht_index k, ht_index steps) {
  ht_short_factors factors[HT_MAX_TILE_ROWS];
  HT_UNROLL
  for (ht_index r = 0; r < p->tile_rows; ++r) factors[r] = *(const ht_short_factors*)(a[r] + 2 * k);
  HT_UNROLL
  for (ht_index v = 0; v < p->tile_vectors; v += 2) {
    ht_shorts pairs[2];
    HT_UNROLL
    for (ht_index pair = 0; 2 * pair < steps; ++pair) {
      pairs[pair] = ht_load_pairs(p, b + k * HT_PANEL + v * HT_LANES * p->group, pair);
    }
    HT_UNROLL
    for (ht_index step = 0; step < steps; ++step) {
      const ht_shorts wide = ht_widen_byte(pairs[step / 2], step % 2, p->b_is_signed);
      HT_UNROLL
      for (ht_index r = 0; r < p->tile_rows; ++r) {
        ht_iaccumulate_lane(&sums[r * p->tile_vectors + v], wide, factors[r], step);
      }
    }
  }
}

HT_INLINE void ht_widening_tile(const ht_integer_product* p, const void* copies, ht_index rows,
                                ht_index column, ht_vec* results) {
  const ht_index rest = p->depth % HT_SHORT_FACTORS, within = column % HT_PANEL;
  const uint8_t* b = (const uint8_t*)p->b + (column - within) * ht_round_up(p->depth, p->group) +
                     within * p->group;
  const char* a[HT_MAX_TILE_ROWS];
  ht_ivec sums[HT_MAX_TILE_SUMS];
  ht_find_copies(a, p, copies, rows);
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * p->tile_vectors; ++i) sums[i] = ht_isplat(0);
  HT_NO_UNROLL
  for (ht_index k = 0; k < p->depth - rest; k += HT_SHORT_FACTORS) {
    ht_widening_steps(p, sums, a, b, k, HT_SHORT_FACTORS);
  }
  if (rest > 0) ht_widening_steps(p, sums, a, b, p->depth - rest, rest);
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * p->tile_vectors; ++i) results[i] = (ht_vec)sums[i];
}

HT_INLINE void ht_matmul_integer_lanes(const ht_matmul_integer_lanes_problem* p, ht_index begin,
                                       ht_index end, void* scratch, ht_epilogue epilogue,
                                       const void* epilogue_args) {
  ht_multiply_integers(p, ht_widening_tile, begin, end, scratch, epilogue, epilogue_args);
}

HT_TARGET_END

#endif
