/* The 8-bit matrix product with ht_idot_quads(), which takes four steps of the depth at once. Its
 * operands must be both signed or both unsigned. So the copy of a has the sign of b. */
#ifndef HT_KERNELS_MATMUL_INTEGER_DOT_H
#define HT_KERNELS_MATMUL_INTEGER_DOT_H

#include "kernels/integer_product.h"

HT_TARGET_BEGIN

#define HT_QUAD 4

typedef ht_integer_product ht_matmul_integer_dot_problem;
typedef int32_t ht_quads __attribute__((vector_size(sizeof(ht_ivec)), may_alias));

/* Takes up to HT_LANES quads of steps, from step k on. */
HT_INLINE void ht_dot_steps(const ht_integer_product* p, ht_ivec* sums, const char* const* a,
                            const uint8_t* panel, ht_index k, ht_index quads) {
  const ht_quads* b = (const ht_quads*)(panel + k * HT_PANEL);
  ht_ivec factors[HT_MAX_TILE_ROWS], loaded[HT_PANEL / HT_LANES];
  HT_UNROLL
  for (ht_index r = 0; r < p->tile_rows; ++r) factors[r] = *(const ht_quads*)(a[r] + k);
  HT_UNROLL
  for (ht_index quad = 0; quad < quads; ++quad) {
    HT_UNROLL
    for (ht_index v = 0; v < p->tile_vectors; ++v) loaded[v] = *b++;
    HT_UNROLL
    for (ht_index v = 0; v < p->tile_vectors; ++v) {
      HT_UNROLL
      for (ht_index r = 0; r < p->tile_rows; ++r) {
        ht_ivec* sum = &sums[r * p->tile_vectors + v];
        *sum = ht_idot_quads(*sum, loaded[v], factors[r], quad, p->b_is_signed);
      }
    }
  }
}

/* A tile is one panel wide. */
HT_INLINE void ht_dot_tile(const ht_integer_product* p, const void* copies, ht_index rows,
                           ht_index column, ht_vec* results) {
  const ht_index depth = ht_round_up(p->depth, HT_QUAD), rest = depth % (HT_QUAD * HT_LANES);
  const uint8_t* panel = (const uint8_t*)p->b + column * depth;
  const char* a[HT_MAX_TILE_ROWS];
  ht_ivec sums[HT_MAX_TILE_SUMS];
  ht_find_copies(a, p, copies, rows);
  ht_start_moved_sums(p, sums, column);
  HT_NO_UNROLL
  for (ht_index k = 0; k < depth - rest; k += HT_QUAD * HT_LANES) {
    ht_dot_steps(p, sums, a, panel, k, HT_LANES);
  }
  if (rest > 0) ht_dot_steps(p, sums, a, panel, depth - rest, rest / HT_QUAD);
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * p->tile_vectors; ++i) results[i] = (ht_vec)sums[i];
}

HT_INLINE void ht_matmul_integer_dot(const ht_matmul_integer_dot_problem* p, ht_index begin,
                                     ht_index end, void* scratch, ht_epilogue epilogue,
                                     const void* epilogue_args) {
  ht_multiply_integers(p, ht_dot_tile, begin, end, scratch, epilogue, epilogue_args);
}

HT_TARGET_END

#endif
