/* The 8-bit product with the register tile of pair_tile.h. Widening would take the multipliers'
 * time, so a block of weights is widened once, into scratch before the copied rows, unless only one
 * register tile will read it. */
#ifndef HT_KERNELS_MATMUL_INTEGER_H
#define HT_KERNELS_MATMUL_INTEGER_H

#include "kernels/pair_tile.h"

HT_TARGET_BEGIN

/* So many weights stay in the first-level cache while the rows of a block pass. */
#define HT_STRIP_WEIGHTS 8192

typedef ht_integer_product ht_matmul_integer_problem;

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
  const ht_tile_shape shape = {p->tile_rows, p->tile_vectors};
  const ht_index depth = ht_round_up(p->depth, 4), width = shape.vectors * HT_LANES;
  const ht_index strip = ht_max(HT_STRIP_WEIGHTS / ht_max(depth * width, 1), 1) * width;
  const int can_widen = p->copy_is_wide && p->row_block > p->tile_rows;
  const int widens = can_widen && p->rows > p->tile_rows;
  char* const widened = (char*)scratch;
  char* const copies = widened + (can_widen ? 2 * p->column_block * depth : 0);
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_integer_block block = ht_find_block(p, tile);
    const ht_index columns = ht_round_up(block.end_column - block.first_column, HT_PANEL);
    const uint8_t* packed = (const uint8_t*)p->b + block.first_column * depth;
    const ht_outlet outlet = {
        .args = epilogue_args, .first_row = block.first_row, .unrolled = p->unroll_epilogue != 0};
    ht_prefetcher prefetcher = ht_prefetch_next_block(p, block, depth / 4);
    if (tile == begin || ht_needs_new_rows(p, block)) {
      ht_copy_rows(p, block, copies);
#ifdef HT_ISA_HAS_ORDERED_INTEGERS
      if (p->rests_at > 0) ht_halve_large_pairs(p, block.rows, copies);
#endif
    }
    if (widens && (tile == begin || p->columns > p->column_block))
      ht_widen_panels(p, (ht_pairs*)widened, packed, columns * depth);
    HT_NO_UNROLL
    for (ht_index first = 0; first < columns; first += strip) {
      HT_NO_UNROLL
      for (ht_index row = 0; row < block.rows; row += shape.rows) {
        const char* a = copies + row * p->copy_bytes;
        HT_NO_UNROLL
        for (ht_index i = first; i < ht_min(first + strip, columns); i += width) {
          const ht_index column = block.first_column + i;
          ht_vec sums[HT_MAX_TILE_SUMS];
          if (widens) {
            ht_multiply_pairs(p, sums, a, widened + 2 * i * depth, 1, depth, column, &prefetcher);
          } else {
            ht_multiply_pairs(p, sums, a, packed + i * depth, 0, depth, column, &prefetcher);
          }
          ht_finish_tile(sums, shape, ht_min(shape.rows, block.rows - row), row, column, p->columns,
                         epilogue, outlet);
        }
      }
    }
  }
}

HT_TARGET_END

#endif
