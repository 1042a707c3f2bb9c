/* The register tile of 8-bit products, where one instruction multiplies pairs of int16, so that
 * nothing can saturate.
 *
 * AVX2 can also multiply pairs of bytes, into sums that saturate at 16 bits. Weights from -64 to 64
 * never reach that, nor does a pair of a that adds up to 256 or less, as nearly all do after a
 * Relu. Then nothing is widened, and the rare larger pair is halved and takes a second step. */
#ifndef HT_KERNELS_PAIR_TILE_H
#define HT_KERNELS_PAIR_TILE_H

#include "kernels/integer_product.h"
#include "kernels/prefetch.h"

HT_TARGET_BEGIN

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

/* A tile is one panel wide, or two. */
HT_INLINE ht_index ht_vector_offset(ht_index vector, ht_index panel_bytes) {
  return vector / HT_PANEL_VECTORS * panel_bytes + vector % HT_PANEL_VECTORS * 4 * HT_LANES;
}

HT_INLINE void ht_add_pairs(const ht_integer_product* p, ht_ivec* sums, const char* a,
                            const ht_pairs* weights) {
  HT_UNROLL
  for (ht_index r = 0; r < p->tile_rows; ++r) {
    const ht_ivec factors = ht_isplat(*(const ht_pair*)(a + r * p->copy_bytes));
    HT_UNROLL
    for (ht_index v = 0; v < p->tile_vectors; ++v) {
      ht_ivec* sum = &sums[r * p->tile_vectors + v];
      *sum = ht_iaccumulate_pairs(*sum, factors, (ht_ivec)weights[v]);
    }
  }
}

#ifdef HT_ISA_HAS_ORDERED_INTEGERS

/* Takes one step of two int16, or of four bytes. Zen's vector units spend a turn on each load that
 * stands alone, so all but the first vector of b are read by the multiplications. The instructions
 * are volatile: any other order needs more registers. */
HT_INLINE void ht_integer_step(const ht_integer_product* p, ht_ivec* sums, const char* a,
                               const char* b, ht_index panel_bytes) {
  const ht_index together = p->copy_is_wide ? 2 : 1;
  const ht_ivec first = ht_iload_in_order(b);
  HT_UNROLL
  for (ht_index r = 0; r < p->tile_rows; ++r) {
    const ht_ivec factors = ht_isplat_in_order(a + r * p->copy_bytes);
    HT_UNROLL
    for (ht_index v = 0; v < p->tile_vectors; v += together) {
      ht_ivec products[2];
      HT_UNROLL
      for (ht_index i = 0; i < together; ++i) {
        const char* weights = b + ht_vector_offset(v + i, panel_bytes);
        products[i] = v + i == 0 ? ht_idot_in_order(factors, first, p->copy_is_wide)
                                 : ht_idot_stored_in_order(factors, weights, p->copy_is_wide);
      }
      HT_UNROLL
      for (ht_index i = 0; i < together; ++i)
        ht_iadd_in_order(&sums[r * p->tile_vectors + v + i], products[i]);
    }
  }
}

/* What halving took from four steps of a row. A row's list of these ends with one that is 0. */
typedef struct __attribute__((may_alias)) {
  uint32_t bytes, quad;
} ht_rest;

HT_INLINE void ht_halve_large_pairs(const ht_integer_product* p, ht_index rows, char* copies) {
  typedef uint32_t word __attribute__((may_alias));
  const ht_index quads = ht_ceil_div(p->depth, 4);
  HT_NO_UNROLL
  for (ht_index row = 0; row < ht_round_up(rows, p->tile_rows); ++row) {
    word* const copy = (word*)(copies + row * p->copy_bytes);
    ht_rest* rest = (ht_rest*)((char*)copy + p->rests_at);
    HT_NO_UNROLL
    for (ht_index first = 0; row < rows && first < quads; first += HT_LANES) {
      unsigned lanes = ht_lanes_with_large_pairs(copy + first);
      for (lanes &= (1u << ht_min(quads - first, HT_LANES)) - 1; lanes != 0; lanes &= lanes - 1) {
        const uint32_t quad = (uint32_t)first + (uint32_t)__builtin_ctz(lanes);
        rest->quad = quad;
        rest->bytes = copy[quad] >> 1 & 0x7f7f7f7f;
        copy[quad] -= rest++->bytes;
      }
    }
    rest->bytes = 0;
  }
}

HT_INLINE void ht_add_rests(const ht_integer_product* p, ht_ivec* sums, const char* a,
                            const char* b, ht_index panel_bytes) {
  ht_integer_product one_row = *p;
  one_row.tile_rows = 1;
  HT_UNROLL
  for (ht_index r = 0; r < p->tile_rows; ++r) {
    const ht_rest* rest = (const ht_rest*)(a + r * p->copy_bytes + p->rests_at);
    for (; __builtin_expect(rest->bytes != 0, 0); ++rest) {
      ht_integer_step(&one_row, sums + r * p->tile_vectors, (const char*)&rest->bytes,
                      b + (ht_index)rest->quad * 4 * HT_PANEL, panel_bytes);
    }
  }
}

#else

HT_INLINE void ht_integer_step(const ht_integer_product* p, ht_ivec* sums, const char* a,
                               const char* b, ht_index panel_bytes) {
  ht_pairs weights[HT_MAX_TILE_VECTORS];
  HT_UNROLL
  for (ht_index v = 0; v < p->tile_vectors; ++v)
    weights[v] = *(const ht_pairs*)(b + ht_vector_offset(v, panel_bytes));
  ht_add_pairs(p, sums, a, weights);
}

#endif

/* All of the tile's rows are read, whatever they hold. `b` is as it was packed, unless it is
 * widened, to panels of [depth / 2][HT_PANEL][2]. */
HT_INLINE void ht_multiply_pairs(const ht_integer_product* p, ht_vec* results, const char* a,
                                 const void* panels, int b_is_widened, ht_index depth,
                                 ht_index column, ht_prefetcher* prefetcher) {
  const ht_index line = 4 * HT_PANEL, quads = ht_ceil_div(depth, 4);
  const char* b = (const char*)panels;
  ht_ivec sums[HT_MAX_TILE_SUMS];
  ht_start_moved_sums(p, sums, column);
#ifdef HT_ISA_HAS_ORDERED_INTEGERS
  if (p->rests_at > 0) ht_add_rests(p, sums, a, b, quads * line);
#endif
  HT_NO_UNROLL
  for (ht_index turns = quads; turns > 0; --turns) {
    if (prefetcher->enabled) ht_prefetch(prefetcher);
    if (!p->copy_is_wide) {
      ht_integer_step(p, sums, a, b, quads * line);
    } else if (b_is_widened) {
      ht_integer_step(p, sums, a, b, 2 * quads * line);
      ht_integer_step(p, sums, a + sizeof(ht_pair), b + line, 2 * quads * line);
    } else {
      HT_UNROLL
      for (ht_index half = 0; half < 2; ++half) {
        ht_pairs weights[HT_MAX_TILE_VECTORS];
        HT_UNROLL
        for (ht_index v = 0; v < p->tile_vectors; ++v) {
          weights[v] =
              ht_widen_weights(p, (const uint8_t*)b + ht_vector_offset(v, quads * line), half);
        }
        ht_add_pairs(p, sums, a + half * sizeof(ht_pair), weights);
      }
    }
    a += p->copy_is_wide ? 8 : 4;
    b += b_is_widened ? 2 * line : line;
  }
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * p->tile_vectors; ++i) results[i] = (ht_vec)sums[i];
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
      .step = ht_ceil_div(p->tile_vectors * HT_LANES * depth,
                          ht_max(turns * ht_ceil_div(block.rows, p->tile_rows), 1))};
  return prefetcher;
}

HT_TARGET_END

#endif
