/* The 8-bit product where one instruction multiplies pairs of int16, so that nothing can saturate.
 * Widening would take the multipliers' time, so a block of weights is widened once, into scratch
 * before the copied rows, unless only one register tile will read it. */
#ifndef HT_KERNELS_MATMUL_INTEGER_H
#define HT_KERNELS_MATMUL_INTEGER_H

#include "kernels/integer_product.h"

HT_TARGET_BEGIN

#define HT_PANEL_VECTORS (HT_PANEL / HT_LANES)

typedef ht_integer_product ht_matmul_integer_problem;
typedef int32_t ht_pair __attribute__((may_alias));
typedef int16_t ht_pairs __attribute__((vector_size(sizeof(ht_ivec)), aligned(16), may_alias));

/* Widens the first or the second two of the four bytes in each lane. */
HT_INLINE ht_pairs ht_widen_weights(const ht_integer_product* p, const uint8_t* quads,
                                    ht_index second) {
  typedef uint16_t bits __attribute__((vector_size(sizeof(ht_ivec))));
  const ht_uvec v = (ht_uvec)ht_iload_i32((const int32_t*)quads, HT_LANES);
  const ht_uvec on_top =
      second ? (v >> 8 & 0xff00) | (v & 0xff000000) : (v << 8 & 0xff00) | (v << 16 & 0xff000000);
  return p->b_is_signed ? (ht_pairs)on_top >> 8 : (ht_pairs)((bits)on_top >> 8);
}

/* A tile is one panel wide. `b` is widened, to [depth / 2][HT_PANEL][2], or else as it was packed.
 * All of the tile's rows are read, whatever they hold. */
HT_INLINE void ht_multiply_pairs(const ht_integer_product* p, ht_vec* results, const char* a,
                                 const void* b, int b_is_widened, ht_index depth,
                                 ht_prefetcher* prefetcher) {
  const ht_pairs* widened = (const ht_pairs*)b;
  const uint8_t* quads = (const uint8_t*)b;
  ht_ivec sums[HT_MAX_TILE_SUMS];
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * HT_PANEL_VECTORS; ++i) sums[i] = ht_isplat(0);
  HT_NO_UNROLL
  for (ht_index turns = ht_ceil_div(depth, 4); turns > 0; --turns) {
    if (prefetcher->enabled) ht_prefetch(prefetcher);
    HT_UNROLL
    for (ht_index half = 0; half < 2; ++half, a += sizeof(ht_pair)) {
      ht_pairs weights[HT_PANEL_VECTORS];
      HT_UNROLL
      for (ht_index v = 0; v < HT_PANEL_VECTORS; ++v)
        weights[v] =
            b_is_widened ? *widened++ : ht_widen_weights(p, quads + 4 * HT_LANES * v, half);
      HT_UNROLL
      for (ht_index r = 0; r < p->tile_rows; ++r) {
        const ht_ivec factors = ht_isplat(*(const ht_pair*)(a + r * p->copy_bytes));
        HT_UNROLL
        for (ht_index v = 0; v < HT_PANEL_VECTORS; ++v) {
          ht_ivec* sum = &sums[r * HT_PANEL_VECTORS + v];
          *sum = ht_iaccumulate_pairs(*sum, factors, (ht_ivec)weights[v]);
        }
      }
    }
    quads += 4 * HT_PANEL;
  }
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * HT_PANEL_VECTORS; ++i) results[i] = (ht_vec)sums[i];
}

/* For the weights of the next block of columns, while each register tile of this one takes `turns`
 * turns. If there is no other block, they are at hand already. */
HT_INLINE ht_prefetcher ht_prefetch_next_block(const ht_integer_product* p, ht_integer_block block,
                                               ht_index turns) {
  const ht_index depth = ht_round_up(p->depth, 4);
  const ht_index next = block.end_column < p->columns ? block.end_column : 0;
  const ht_prefetcher prefetcher = {
      .enabled = p->columns > p->column_block && depth > 0,
      .address = (uintptr_t)p->b + (uintptr_t)(next * depth),
      .step =
          ht_ceil_div(HT_PANEL * depth, ht_max(turns * ht_ceil_div(block.rows, p->tile_rows), 1))};
  return prefetcher;
}

HT_INLINE void ht_widen_panels(const ht_integer_product* p, ht_pairs* to, const uint8_t* from,
                               ht_index bytes) {
  HT_NO_UNROLL
  for (ht_index at = 0; at < bytes; at += 4 * HT_PANEL) {
    HT_UNROLL
    for (ht_index i = 0; i < 2 * HT_PANEL_VECTORS; ++i) {
      *to++ = ht_widen_weights(p, from + at + i % HT_PANEL_VECTORS * 4 * HT_LANES,
                               i / HT_PANEL_VECTORS);
    }
  }
}

HT_INLINE void ht_matmul_integer(const ht_matmul_integer_problem* p, ht_index begin, ht_index end,
                                 void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_tile_shape shape = {p->tile_rows, HT_PANEL_VECTORS};
  const ht_index depth = ht_round_up(p->depth, 4);
  const int can_widen = p->row_block > p->tile_rows;
  char* const widened = (char*)scratch;
  char* const copies = widened + (can_widen ? 2 * p->column_block * depth : 0);
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_integer_block block = ht_find_block(p, tile);
    const ht_index columns = ht_round_up(block.end_column - block.first_column, HT_PANEL);
    const uint8_t* packed = (const uint8_t*)p->b + block.first_column * depth;
    const ht_outlet outlet = {.args = epilogue_args, .first_row = block.first_row};
    const int widens = can_widen && p->rows > p->tile_rows;
    ht_prefetcher prefetcher = ht_prefetch_next_block(p, block, depth / 4);
    if (tile == begin || ht_needs_new_rows(p, block)) ht_copy_rows(p, block, copies);
    if (widens && (tile == begin || p->columns > p->column_block))
      ht_widen_panels(p, (ht_pairs*)widened, packed, columns * depth);
    HT_NO_UNROLL
    for (ht_index row = 0; row < block.rows; row += shape.rows) {
      const char* a = copies + row * p->copy_bytes;
      HT_NO_UNROLL
      for (ht_index column = 0; column < columns; column += HT_PANEL) {
        ht_vec sums[HT_MAX_TILE_SUMS];
        if (widens) {
          ht_multiply_pairs(p, sums, a, widened + 2 * column * depth, 1, depth, &prefetcher);
        } else {
          ht_multiply_pairs(p, sums, a, packed + column * depth, 0, depth, &prefetcher);
        }
        ht_finish_tile(sums, shape, ht_min(shape.rows, block.rows - row), row,
                       block.first_column + column, p->columns, epilogue, outlet);
      }
    }
  }
}

HT_TARGET_END

#endif
