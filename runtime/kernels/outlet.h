/* How the sums of a register tile reach the epilogue, or a routine's scratch. */
#ifndef HT_KERNELS_OUTLET_H
#define HT_KERNELS_OUTLET_H

#include "kernels/epilogue.h"
#include "kernels/tile.h"

HT_TARGET_BEGIN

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
