/* 8-bit a [rows, depth] times packed 8-bit b [depth, columns], in 32-bit sums. The epilogue's value
 * holds the bits of the sums. Each routine that does this brings its own register tile. */
#ifndef HT_KERNELS_INTEGER_PRODUCT_H
#define HT_KERNELS_INTEGER_PRODUCT_H

#include "integer_vector.h"
#include "kernels/tile.h"

HT_TARGET_BEGIN

typedef struct {
  const void* a;
  /* Panels, each [depth / group][HT_PANEL][group], filled up with zeros. With a group of 4, the
   * 32-bit sum of each column follows them. */
  const void* b;
  ht_index rows, columns, depth, group;
  ht_index a_row_stride, a_column_stride;
  ht_index a_is_signed, b_is_signed;
  ht_index copy_bytes; /* Of one row of a, as a tile wants it. */
  ht_index row_block, column_block, tile_rows, tile_vectors;
} ht_integer_product;

typedef void (*ht_row_copier)(const ht_integer_product* p, ht_index row, void* copy);

/* A tile with fewer `rows` than its shape computes the last one again. */
typedef void (*ht_integer_tile)(const ht_integer_product* p, const void* copies, ht_index rows,
                                ht_index column, ht_vec* results);

HT_INLINE void ht_widen_row(const ht_integer_product* p, ht_index row, void* __restrict copy) {
  const int8_t* as_signed = (const int8_t*)p->a;
  const uint8_t* as_unsigned = (const uint8_t*)p->a;
  int16_t* to = (int16_t*)copy;
  for (ht_index k = 0; k < p->depth; ++k) {
    const ht_index at = row * p->a_row_stride + k * p->a_column_stride;
    to[k] = (int16_t)(p->a_is_signed ? as_signed[at] : as_unsigned[at]);
  }
  for (ht_index k = p->depth; k < p->copy_bytes / 2; ++k) to[k] = 0;
}

HT_INLINE void ht_find_copies(const char** a, const ht_integer_product* p, const void* copies,
                              ht_index rows) {
  HT_UNROLL
  for (ht_index r = 0; r < p->tile_rows; ++r) {
    a[r] = (const char*)copies + ht_min(r, rows - 1) * p->copy_bytes;
  }
}

HT_INLINE void ht_multiply_integers(const ht_integer_product* p, ht_row_copier copy_row,
                                    ht_integer_tile multiply, ht_index begin, ht_index end,
                                    void* scratch, ht_epilogue epilogue,
                                    const void* epilogue_args) {
  const ht_index column_blocks = ht_ceil_div(p->columns, p->column_block);
  const ht_tile_shape shape = {p->tile_rows, p->tile_vectors};
  char* const copies = (char*)scratch;
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index first_row = tile / column_blocks * p->row_block;
    const ht_index first_column = tile % column_blocks * p->column_block;
    const ht_index rows = ht_block_size(first_row, p->row_block, p->rows);
    const ht_index end_column = ht_min(first_column + p->column_block, p->columns);
    const ht_outlet outlet = {epilogue_args, first_row, 0};
    if (tile == begin || first_column == 0) {
      for (ht_index row = 0; row < rows; ++row) {
        copy_row(p, first_row + row, copies + row * p->copy_bytes);
      }
    }
    HT_NO_UNROLL
    for (ht_index column = first_column; column < end_column; column += shape.vectors * HT_LANES) {
      HT_NO_UNROLL
      for (ht_index row = 0; row < rows; row += shape.rows) {
        const ht_index count = ht_min(shape.rows, rows - row);
        ht_vec sums[HT_MAX_TILE_SUMS];
        multiply(p, copies + row * p->copy_bytes, count, column, sums);
        ht_finish_tile(sums, shape, count, row, column, p->columns, epilogue, outlet);
      }
    }
  }
}

HT_TARGET_END

#endif
