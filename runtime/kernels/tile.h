/* The heart of every matrix product: a tile of sums, held in registers while a few rows of A meet
 * a few vectors of B. Shapes are constants in generated code, so the loops over them unroll and
 * the arrays dissolve into registers. */
#ifndef HT_KERNELS_TILE_H
#define HT_KERNELS_TILE_H

#include "kernels/epilogue.h"

/* B is cut into panels of this many columns, each [depth][HT_PANEL]: a cache line for each step. */
#define HT_PANEL 16

#define HT_CACHE_LINE 64

#define HT_MAX_TILE_ROWS 12
#define HT_MAX_TILE_VECTORS 8
#define HT_MAX_TILE_SUMS 24

/* Steps along the depth in one turn of the inner loop. */
#define HT_TILE_STEPS 4

HT_TARGET_BEGIN

typedef struct {
  ht_index rows, vectors;
} ht_tile_shape;

/* Rows that do not fill whole tiles go to tiles of two thirds the height. That is still enough
 * sums to keep the multipliers busy, and a mix of both heights fits most sizes exactly. */
HT_INLINE ht_tile_shape ht_short_tile(ht_tile_shape tall) {
  const ht_tile_shape shape = {(2 * tall.rows + 2) / 3, tall.vectors};
  return shape;
}

/* How many of `rows` to give to tall tiles, so that the fewest are computed in vain. */
HT_INLINE ht_index ht_rows_in_tall_tiles(ht_index rows, ht_tile_shape tall) {
  const ht_index low = ht_short_tile(tall).rows, rest = rows % tall.rows;
  const int one_less = rows > tall.rows && rest > 0 &&
                       ht_round_up(rest + tall.rows, low) < tall.rows + ht_round_up(rest, low);
  return rows - rest - (one_less ? tall.rows : 0);
}

/* The columns from `begin` to `end` of B, which has `total`. Its rows can be read up to the end of
 * a vector. `begin` is a multiple of both a panel's and a tile's width. */
typedef struct {
  const float* data; /* At column `begin`. */
  ht_index depth_stride, panel_stride;
  ht_index begin, end, total;
} ht_panels;

/* Points at the vectors of the tile at `column`. Any beyond the last repeat the first. */
HT_INLINE void ht_find_vectors(const float** vectors, ht_tile_shape shape, const ht_panels* b,
                               ht_index column) {
  const size_t width = (size_t)shape.vectors * HT_LANES;
  const int ragged = ht_round_up(b->total, HT_LANES) % (ht_index)width != 0;
  const size_t first = (size_t)(column - b->begin) / width * width;
  HT_UNROLL
  for (ht_index v = 0; v < shape.vectors; ++v) {
    const size_t offset = ragged && column + v * HT_LANES >= b->end ? 0 : v * HT_LANES;
    /* Compilers do not see that a tile within one panel needs only one pointer. */
    const size_t within = HT_PANEL % width == 0 ? offset : 0, at = first + offset - within;
    vectors[v] = b->data + (ht_index)(at / HT_PANEL) * b->panel_stride + at % HT_PANEL + within;
  }
}

/* While one block is computed, what the next will read is fetched at an even pace, so that memory
 * and the multipliers are busy at the same time. */
typedef struct {
  int enabled;
  uintptr_t address;
  ht_index step;
} ht_prefetcher;

HT_INLINE void ht_prefetch(ht_prefetcher* prefetcher) {
  __builtin_prefetch((const void*)prefetcher->address, 0, 2);
  prefetcher->address += (uintptr_t)prefetcher->step;
}

HT_INLINE ht_index ht_prefetches_per_turn(ht_tile_shape shape) {
#if defined(HT_LANE_FACTORS) || HT_LANES == 1
  (void)shape; /* On a core that runs in order, each takes a multiplication's place. */
  return 1;
#else
  return shape.vectors * HT_LANES > HT_PANEL ? 4 : 2;
#endif
}

/* Spreads `floats` over a product of `rows` by `columns`. They need not all exist. */
HT_INLINE ht_prefetcher ht_prefetch_during(ht_index rows, ht_index columns, ht_index depth,
                                           ht_tile_shape shape, const float* base, ht_index first,
                                           ht_index floats) {
  const ht_index bytes = sizeof(float);
  const ht_index tiles =
      ht_ceil_div(rows, shape.rows) * ht_ceil_div(columns, shape.vectors * HT_LANES);
  const ht_index prefetches = tiles * (depth / HT_TILE_STEPS) * ht_prefetches_per_turn(shape);
  const ht_prefetcher prefetcher = {
      1, (uintptr_t)base + (uintptr_t)(first * bytes),
      ht_min(HT_CACHE_LINE, ht_ceil_div(floats * bytes, ht_max(prefetches, 1)))};
  return prefetcher;
}

/* Stays one column of tiles ahead in packed weights. */
HT_INLINE ht_prefetcher ht_prefetch_weights(const ht_panels* b, ht_index rows, ht_index depth,
                                            ht_tile_shape shape) {
  const ht_index width = shape.vectors * HT_LANES;
  return ht_prefetch_during(rows, width, depth, shape, b->data,
                            ht_round_up(width, HT_PANEL) * depth, width * depth);
}

HT_INLINE void ht_clear_tile(ht_vec* sums, ht_tile_shape shape) {
  HT_UNROLL
  for (ht_index i = 0; i < shape.rows * shape.vectors; ++i) sums[i] = ht_vsplat(0);
}

/* A stretch of the depth: where it starts in each operand, and how it goes on. */
typedef struct {
  ht_index a_at, a_stride, b_at, b_stride, steps;
} ht_stretch;

#ifdef HT_LANE_FACTORS

#define HT_MAX_BATCH 8

/* How many vectors of B to load at once: as many pairs as leave one register free. */
HT_INLINE ht_index ht_batch_size(ht_tile_shape shape) {
  const ht_index factors = ht_ceil_div(shape.rows * HT_LANE_FACTORS, HT_LANES);
  const ht_index room = HT_REGISTERS - 1 - shape.rows * shape.vectors - factors;
  return ht_max(2, ht_min(room / 2 * 2, HT_MAX_BATCH));
}

/* Where a tile stands in its operands. */
typedef struct {
  const float *a[HT_MAX_TILE_ROWS], *b;
  ht_index a_stride, b_moves[HT_MAX_TILE_VECTORS]; /* From each vector to the next. */
} ht_cursor;

HT_INLINE const float* ht_advance(const float* p, ht_index floats) {
  p += floats;
#ifdef __arm__
  /* Here a load takes no offset, but moves its pointer for free. If the compiler saw through this,
   * it would derive each address from a counter instead, with more registers than it has. */
  __asm__("" : "+r"(p));
#endif
  return p;
}

/* Takes one step, or HT_LANE_FACTORS of them if they lie side by side in A. A register holds a
 * row's factors for all, and ht_vaccumulate_lane() multiplies by one of its lanes.
 *
 * That function is volatile assembly, so the instructions stay in this order. Left to itself, a
 * compiler hoists loads until sums spill. And a core that runs in order waits at every change from
 * loading to multiplying, so loads come in batches. */
HT_INLINE void ht_tile_steps(ht_vec* sums, ht_tile_shape shape, ht_cursor* at, ht_index steps) {
  const ht_index batch = ht_batch_size(shape), vectors = steps * shape.vectors;
  ht_factors factors[HT_MAX_TILE_ROWS];
  ht_vec loaded[HT_MAX_BATCH];
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) {
    factors[r] = steps == 1 ? ht_one_factor(*at->a[r]) : *(const ht_factors*)at->a[r];
    at->a[r] = ht_advance(at->a[r], steps * at->a_stride);
  }
  HT_UNROLL
  for (ht_index i = 0; i < vectors; i += batch) {
    HT_UNROLL
    for (ht_index j = 0; j < batch; ++j) {
      if (i + j < vectors) {
        loaded[j] = ht_vload(at->b);
        at->b = ht_advance(at->b, at->b_moves[(i + j) % shape.vectors]);
      }
    }
    HT_UNROLL
    for (ht_index j = 0; j < batch; ++j) {
      const ht_index step = (i + j) / shape.vectors, v = (i + j) % shape.vectors;
      HT_UNROLL
      for (ht_index r = 0; r < shape.rows; ++r) {
        ht_vec* sum = &sums[r * shape.vectors + v];
        if (step < steps) *sum = ht_vaccumulate_lane(*sum, loaded[j], factors[r], step);
      }
    }
  }
}

HT_INLINE void ht_accumulate(ht_vec* sums, ht_tile_shape shape, const float* const* a,
                             const float* const* b, ht_stretch s, ht_prefetcher* prefetcher) {
  ht_cursor at;
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) at.a[r] = a[r] + s.a_at;
  HT_UNROLL
  for (ht_index v = 0; v < shape.vectors; ++v) {
    at.b_moves[v] = v + 1 < shape.vectors ? b[v + 1] - b[v] : s.b_stride - (b[v] - b[0]);
  }
  at.b = b[0] + s.b_at;
  at.a_stride = s.a_stride;
  if (s.a_stride != 1) {
    HT_NO_UNROLL
    for (ht_index k = 0; k < s.steps; ++k) ht_tile_steps(sums, shape, &at, 1);
    return;
  }
  HT_NO_UNROLL
  for (ht_index turns = s.steps / HT_TILE_STEPS; turns > 0; --turns) {
    if (prefetcher->enabled) ht_prefetch(prefetcher);
    HT_UNROLL
    for (ht_index i = 0; i < HT_TILE_STEPS; i += HT_LANE_FACTORS) {
      ht_tile_steps(sums, shape, &at, HT_LANE_FACTORS);
    }
  }
  HT_UNROLL
  for (ht_index i = 0; i < HT_TILE_STEPS - 1; ++i) {
    if (i < s.steps % HT_TILE_STEPS) ht_tile_steps(sums, shape, &at, 1);
  }
}

#elif HT_LANES == 1

/* Where a tile stands in its operands. */
typedef struct {
  const float *a[HT_MAX_TILE_ROWS], *b;
  ht_index columns[HT_MAX_TILE_VECTORS]; /* From b. */
} ht_cursor;

/* Hides the result, or the compiler would derive each address from a counter, with an addition for
 * every load. */
HT_INLINE const float* ht_advance(const float* p, ht_index floats) {
  p += floats;
  __asm__("" : "+r"(p));
  return p;
}

/* These cores run in order, so each factor is loaded a row before it is needed. */
HT_INLINE void ht_tile_steps(float* sums, ht_tile_shape shape, ht_cursor* at, ht_stretch s,
                             ht_index steps) {
  HT_UNROLL
  for (ht_index k = 0; k < steps; ++k) {
    float factor = at->a[0][k * s.a_stride], b[HT_MAX_TILE_VECTORS];
    HT_UNROLL
    for (ht_index v = 0; v < shape.vectors; ++v) b[v] = at->b[k * s.b_stride + at->columns[v]];
    HT_UNROLL
    for (ht_index r = 0; r < shape.rows; ++r) {
      const float next = r + 1 < shape.rows ? at->a[r + 1][k * s.a_stride] : 0;
      HT_UNROLL
      for (ht_index v = 0; v < shape.vectors; ++v) {
        float* sum = &sums[r * shape.vectors + v];
        *sum = ht_accumulate_in_order(*sum, factor, b[v]);
      }
      factor = next;
    }
  }
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) at->a[r] = ht_advance(at->a[r], steps * s.a_stride);
  at->b = ht_advance(at->b, steps * s.b_stride);
}

HT_INLINE void ht_accumulate(ht_vec* sums, ht_tile_shape shape, const float* const* a,
                             const float* const* b, ht_stretch s, ht_prefetcher* prefetcher) {
  ht_cursor at;
  float plain[HT_MAX_TILE_SUMS]; /* GCC keeps vectors of one lane in memory. */
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) at.a[r] = a[r] + s.a_at;
  HT_UNROLL
  for (ht_index v = 0; v < shape.vectors; ++v) at.columns[v] = b[v] - b[0];
  at.b = b[0] + s.b_at;
  HT_UNROLL
  for (ht_index i = 0; i < shape.rows * shape.vectors; ++i) plain[i] = sums[i][0];
  HT_NO_UNROLL
  for (ht_index turns = s.steps / HT_TILE_STEPS; turns > 0; --turns) {
    if (prefetcher->enabled) ht_prefetch(prefetcher);
    ht_tile_steps(plain, shape, &at, s, HT_TILE_STEPS);
  }
  HT_NO_UNROLL
  for (ht_index k = 0; k < s.steps % HT_TILE_STEPS; ++k) ht_tile_steps(plain, shape, &at, s, 1);
  HT_UNROLL
  for (ht_index i = 0; i < shape.rows * shape.vectors; ++i) sums[i] = ht_vsplat(plain[i]);
}

#else

HT_INLINE void ht_tile_step(ht_vec* sums, ht_tile_shape shape, const float* const* a, ht_index a_at,
                            const float* const* b, ht_index b_at) {
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) {
    const ht_vec factor = ht_vsplat(a[r][a_at]);
    HT_UNROLL
    for (ht_index v = 0; v < shape.vectors; ++v) {
      ht_vec* sum = &sums[r * shape.vectors + v];
      *sum = ht_vaccumulate(*sum, factor, ht_vload(b[v] + b_at));
    }
  }
}

HT_INLINE void ht_accumulate(ht_vec* sums, ht_tile_shape shape, const float* const* a,
                             const float* const* b, ht_stretch s, ht_prefetcher* prefetcher) {
  const ht_index rest = s.steps % HT_TILE_STEPS;
  HT_NO_UNROLL
  for (ht_index k = 0; k < s.steps - rest; k += HT_TILE_STEPS) {
    HT_UNROLL
    for (ht_index i = 0; i < HT_TILE_STEPS; ++i) {
      if (prefetcher->enabled && i % (HT_TILE_STEPS / ht_prefetches_per_turn(shape)) == 0) {
        ht_prefetch(prefetcher);
      }
      ht_tile_step(sums, shape, a, s.a_at + (k + i) * s.a_stride, b, s.b_at + (k + i) * s.b_stride);
    }
  }
  for (ht_index k = s.steps - rest; k < s.steps; ++k) {
    ht_tile_step(sums, shape, a, s.a_at + k * s.a_stride, b, s.b_at + k * s.b_stride);
  }
}

#endif

/* Where a product's results go. */
typedef struct {
  const void* args;
  ht_index first_row;
  /* Whether each sum gets its own copy of the epilogue. That saves a trip through memory, which
   * counts only after a short product, and costs compile time. */
  int unrolled;
} ht_outlet;

HT_INLINE void ht_finish_row(const ht_vec* sums, ht_index vectors, ht_index row, ht_index column,
                             ht_index columns, ht_epilogue epilogue, const void* args) {
  const int ragged = ht_round_up(columns, HT_LANES) % (vectors * HT_LANES) != 0;
  HT_UNROLL
  for (ht_index v = 0; v < vectors; ++v) {
    const ht_index at = column + v * HT_LANES;
    if (!ragged || at < columns) {
      epilogue(args, row, at, ht_block_size(at, HT_LANES, columns), sums[v]);
    }
  }
}

/* Hands the first `rows` rows of the tile at (row, column) to the epilogue. */
HT_INLINE void ht_finish_tile(const ht_vec* sums, ht_tile_shape shape, ht_index rows, ht_index row,
                              ht_index column, ht_index columns, ht_epilogue epilogue,
                              ht_outlet outlet) {
  ht_vec spilled[HT_MAX_TILE_SUMS];
  row += outlet.first_row;
  if (outlet.unrolled) {
    HT_UNROLL
    for (ht_index r = 0; r < shape.rows; ++r) {
      if (r < rows) {
        ht_finish_row(sums + r * shape.vectors, shape.vectors, row + r, column, columns, epilogue,
                      outlet.args);
      }
    }
    return;
  }
  HT_UNROLL
  for (ht_index i = 0; i < shape.rows * shape.vectors; ++i) spilled[i] = sums[i];
  HT_NO_UNROLL
  for (ht_index r = 0; r < rows; ++r) {
#if HT_LANES == 1 /* One copy of the epilogue is enough, and flash may be scarce. */
    HT_NO_UNROLL
    for (ht_index v = 0; v < ht_block_size(column, shape.vectors, columns); ++v) {
      epilogue(outlet.args, row + r, column + v, 1, spilled[r * shape.vectors + v]);
    }
#else
    ht_finish_row(spilled + r * shape.vectors, shape.vectors, row + r, column, columns, epilogue,
                  outlet.args);
#endif
  }
}

/* An epilogue for results that a routine keeps in its scratch. It stores whole vectors. */
typedef struct {
  float* data;
  ht_index row_stride;
} ht_stash;

HT_INLINE void ht_to_stash(const void* args, ht_index row, ht_index column, ht_index count,
                           ht_vec value) {
  const ht_stash* stash = (const ht_stash*)args;
  (void)count;
  ht_vstore(stash->data + row * stash->row_stride + column, value);
}

HT_TARGET_END

#endif
