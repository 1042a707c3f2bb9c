/* 8-bit a [rows, depth] times packed 8-bit b [depth, columns], in 32-bit sums. The epilogue's value
 * holds the bits of the sums. Each routine that does this brings its own register tile.
 *
 * A tile of work is a block of rows by a block of columns. The rows are first copied to scratch, in
 * the form that the multiplier takes. In a convolution a row is a pixel's window, and that copy
 * gathers it. */
#ifndef HT_KERNELS_INTEGER_PRODUCT_H
#define HT_KERNELS_INTEGER_PRODUCT_H

#include "integer_vector.h"
#include "kernels/outlet.h"

HT_TARGET_BEGIN

typedef struct {
  const void* a;
  /* Panels, each [depth / group][panel][group], filled up with zeros. With a group of 4, the
   * 32-bit sum of each column follows them. */
  const void* b;
  ht_index rows, columns, depth, group, panel;
  ht_index a_row_stride, a_column_stride; /* In a convolution, of pixels and of channels. */
  ht_index a_is_signed, b_is_signed;
  ht_index copy_bytes; /* Of one row of a, as a tile wants it. */
  /* A copy is of int16, or else of bytes, which move by 128 if their sign is not that of a. */
  ht_index copy_is_wide, copy_is_signed;
  ht_index rests_at; /* If not 0, where in a copy pair_tile.h lists its second steps. */
  ht_index row_block, column_block, tile_rows, tile_vectors, unroll_epilogue;

  /* The rest is 0 in a matrix product. The depth is [size_y][size_x][channels]. */
  ht_index height, width, out_height, out_width, image_stride, line_stride;
  ht_index size_y, stride_y, dilation_y, padding_y;
  ht_index size_x, stride_x, dilation_x, padding_x;
  /* Each `group_columns` columns take the next `channels` of the input, or else the last. */
  ht_index channels, all_channels, group_columns;
} ht_integer_product;

/* A tile with fewer `rows` than its shape computes the last one again. */
typedef void (*ht_integer_tile)(const ht_integer_product* p, const void* copies, ht_index rows,
                                ht_index column, ht_vec* results);

HT_INLINE uint8_t ht_sign_flip(const ht_integer_product* p) {
  return p->a_is_signed == p->copy_is_signed ? 0 : 0x80;
}

/* Makes one byte of a into step k of a row's copy. */
HT_INLINE void ht_copy_step(const ht_integer_product* p, void* copy, ht_index k, uint8_t byte) {
  if (p->copy_is_wide) {
    ((int16_t*)copy)[k] = (int16_t)(p->a_is_signed ? (int8_t)byte : byte);
  } else {
    ((uint8_t*)copy)[k] = byte ^ ht_sign_flip(p);
  }
}

/* The same for `count` adjacent bytes, which are at least n. The last n may overlap the others. */
#define HT_DEFINE_COPY_STEPS(n)                                                                 \
  HT_INLINE void ht_copy_steps_by_##n(const ht_integer_product* p, void* copy, ht_index k,      \
                                      const uint8_t* from, ht_index count) {                    \
    typedef uint8_t bytes __attribute__((vector_size(n), aligned(1), may_alias));               \
    typedef int8_t signed_bytes __attribute__((vector_size(n)));                                \
    typedef int16_t shorts __attribute__((vector_size(2 * (n)), aligned(1), may_alias));        \
    for (ht_index i = 0; i < count; i += (n)) {                                                 \
      const ht_index at = count % (n) == 0 ? i : ht_min(i, count - (n));                        \
      const bytes v = *(const bytes*)(from + at);                                               \
      if (!p->copy_is_wide) {                                                                   \
        *(bytes*)((uint8_t*)copy + k + at) = v ^ ht_sign_flip(p);                               \
      } else if (p->a_is_signed) {                                                              \
        *(shorts*)((int16_t*)copy + k + at) = __builtin_convertvector((signed_bytes)v, shorts); \
      } else {                                                                                  \
        *(shorts*)((int16_t*)copy + k + at) = __builtin_convertvector(v, shorts);               \
      }                                                                                         \
    }                                                                                           \
  }
HT_DEFINE_COPY_STEPS(8)
HT_DEFINE_COPY_STEPS(16)

/* Takes `count` bytes along a's columns, from element `at` on. */
HT_INLINE void ht_copy_steps(const ht_integer_product* p, void* copy, ht_index k, ht_index at,
                             ht_index count) {
  const uint8_t* from = (const uint8_t*)p->a + at;
  if (HT_LANES == 1 || p->a_column_stride != 1 || count < 8) {
    for (ht_index i = 0; i < count; ++i) ht_copy_step(p, copy, k + i, from[i * p->a_column_stride]);
  } else if (count < 16) {
    ht_copy_steps_by_8(p, copy, k, from, count);
  } else {
    ht_copy_steps_by_16(p, copy, k, from, count);
  }
}

HT_INLINE void ht_clear_steps(const ht_integer_product* p, void* copy, ht_index k, ht_index count) {
  for (ht_index i = 0; i < count; ++i) ht_copy_step(p, copy, k + i, 0);
}

HT_INLINE void ht_copy_byte_window(const ht_integer_product* p, void* copy, ht_index start,
                                   ht_index top, ht_index left) {
  const ht_index span = p->size_x * p->channels;
  const int is_one_run = p->dilation_x == 1 &&
                         p->a_row_stride == p->channels * p->a_column_stride && left >= 0 &&
                         left + p->size_x <= p->width;
  HT_NO_UNROLL
  for (ht_index i = 0; i < p->size_y; ++i) {
    const ht_index y = top + i * p->dilation_y, line = start + y * p->line_stride;
    if (is_one_run && ht_within(y, p->height)) {
      ht_copy_steps(p, copy, i * span, line + left * p->a_row_stride, span);
      continue;
    }
    HT_NO_UNROLL
    for (ht_index j = 0; j < p->size_x; ++j) {
      const ht_index x = left + j * p->dilation_x, k = i * span + j * p->channels;
      if (ht_within(y, p->height) && ht_within(x, p->width)) {
        ht_copy_steps(p, copy, k, line + x * p->a_row_stride, p->channels);
      } else {
        ht_clear_steps(p, copy, k, p->channels);
      }
    }
  }
}

typedef struct {
  ht_index first_row, rows, first_column, end_column;
} ht_integer_block;

HT_INLINE ht_integer_block ht_find_block(const ht_integer_product* p, ht_index tile) {
  const ht_index column_blocks = ht_ceil_div(p->columns, p->column_block);
  const ht_index row = tile / column_blocks * p->row_block;
  const ht_index column = tile % column_blocks * p->column_block;
  const ht_integer_block block = {row, ht_block_size(row, p->row_block, p->rows), column,
                                  column + ht_block_size(column, p->column_block, p->columns)};
  return block;
}

/* Whether the block before this one has left other rows in scratch than it needs. */
HT_INLINE int ht_needs_new_rows(const ht_integer_product* p, ht_integer_block block) {
  return (p->group_columns > 0 ? block.first_column % p->group_columns : block.first_column) == 0;
}

/* Steps beyond the depth hold anything: the weights are 0 there. */
HT_INLINE void ht_copy_rows(const ht_integer_product* p, ht_integer_block block, char* copies) {
  if (p->size_y == 0) {
    HT_NO_UNROLL
    for (ht_index row = 0; row < block.rows; ++row) {
      ht_copy_steps(p, copies + row * p->copy_bytes, 0, (block.first_row + row) * p->a_row_stride,
                    p->depth);
    }
    return;
  }
  const ht_index first_channel =
      ht_min(block.first_column / p->group_columns * p->channels, p->all_channels - p->channels);
  const ht_index line = block.first_row / p->out_width;
  ht_index x = block.first_row % p->out_width, y = line % p->out_height;
  ht_index start = line / p->out_height * p->image_stride + first_channel * p->a_column_stride;
  HT_NO_UNROLL
  for (ht_index row = 0; row < block.rows; ++row) {
    ht_copy_byte_window(p, copies + row * p->copy_bytes, start, y * p->stride_y - p->padding_y,
                        x * p->stride_x - p->padding_x);
    if (++x < p->out_width) continue;
    x = 0;
    if (++y < p->out_height) continue;
    y = 0;
    start += p->image_stride;
  }
}

HT_INLINE void ht_find_copies(const char** a, const ht_integer_product* p, const void* copies,
                              ht_index rows) {
  HT_UNROLL
  for (ht_index r = 0; r < p->tile_rows; ++r) {
    a[r] = (const char*)copies + ht_min(r, rows - 1) * p->copy_bytes;
  }
}

/* Starts a tile's sums from what moving a by 128 takes away: 128 times the sum of each column. */
HT_INLINE void ht_start_moved_sums(const ht_integer_product* p, ht_ivec* sums, ht_index column) {
  const ht_index panel_bytes = ht_round_up(p->columns, HT_PANEL) * ht_round_up(p->depth, p->group);
  const int32_t* column_sums = (const int32_t*)((const char*)p->b + panel_bytes) + column;
  const ht_ivec moved_by = ht_isplat(128 * (int32_t)(p->copy_is_signed - p->a_is_signed));
  HT_UNROLL
  for (ht_index i = 0; i < p->tile_rows * p->tile_vectors; ++i) {
    sums[i] =
        ht_imul(ht_iload_i32(column_sums + i % p->tile_vectors * HT_LANES, HT_LANES), moved_by);
  }
}

HT_INLINE void ht_multiply_integers(const ht_integer_product* p, ht_integer_tile multiply,
                                    ht_index begin, ht_index end, void* scratch,
                                    ht_epilogue epilogue, const void* epilogue_args) {
  const ht_tile_shape shape = {p->tile_rows, p->tile_vectors};
  char* const copies = (char*)scratch;
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_integer_block block = ht_find_block(p, tile);
    const ht_outlet outlet = {.args = epilogue_args, .first_row = block.first_row};
    if (tile == begin || ht_needs_new_rows(p, block)) ht_copy_rows(p, block, copies);
    HT_NO_UNROLL
    for (ht_index column = block.first_column; column < block.end_column;
         column += shape.vectors * HT_LANES) {
      HT_NO_UNROLL
      for (ht_index row = 0; row < block.rows; row += shape.rows) {
        const ht_index count = ht_min(shape.rows, block.rows - row);
        ht_vec sums[HT_MAX_TILE_SUMS];
        multiply(p, copies + row * p->copy_bytes, count, column, sums);
        ht_finish_tile(sums, shape, count, row, column, p->columns, epilogue, outlet);
      }
    }
  }
}

HT_TARGET_END

#endif
