/* 8-bit 3x3 convolution by Winograd's F(2x2): 16 multiplications for four pixels, not 36. With the
 * filter's transform doubled along each axis, all of it is whole and fits an int16. The sums come
 * out four times too large, and exact.
 *
 * The weights stay as matmul_integer.h has them, and are transformed where it would widen them. The
 * problem's rows are patches of 2x2 pixels, and a row's copy is [point][channel]. Scratch holds a
 * register tile's sums at each point, a block's weights as [panel][point], and the copies. */
#ifndef HT_KERNELS_CONV_INTEGER_WINOGRAD_H
#define HT_KERNELS_CONV_INTEGER_WINOGRAD_H

#include "kernels/pair_tile.h"

#define HT_INTEGER_POINTS 16

HT_TARGET_BEGIN

typedef ht_integer_product ht_conv_integer_winograd_problem;

typedef struct {
  ht_index image, y, x; /* Of its first pixel. */
} ht_integer_patch;

HT_INLINE ht_integer_patch ht_find_integer_patch(const ht_integer_product* p, ht_index patch) {
  const size_t across = (size_t)(p->out_width + 1) / 2, down = (size_t)(p->out_height + 1) / 2;
  const size_t line = (size_t)patch / across;
  const ht_integer_patch found = {(ht_index)(line / down), (ht_index)(line % down * 2),
                                  (ht_index)((size_t)patch % across * 2)};
  return found;
}

/* Each of these transforms a line in place, whose elements are `step` apart. */

HT_INLINE void ht_spread_pixels(ht_pairs* v, ht_index step) {
  const ht_pairs second = v[step], third = v[2 * step];
  v[0] -= third;
  v[step] = second + third;
  v[2 * step] = third - second;
  v[3 * step] = second - v[3 * step];
}

HT_INLINE void ht_spread_taps(ht_pairs* v, ht_index step) {
  const ht_pairs ends = v[0] + v[2 * step], middle = v[step];
  v[3 * step] = v[2 * step] + v[2 * step];
  v[2 * step] = ends - middle;
  v[step] = ends + middle;
  v[0] += v[0];
}

HT_INLINE void ht_gather_points(ht_uvec* v, ht_index step) {
  v[0] += v[step] + v[2 * step];
  v[step] -= v[2 * step] + v[3 * step];
}

HT_INLINE ht_pairs ht_widen_channels(const ht_integer_product* p, ht_index at) {
  typedef uint8_t bytes __attribute__((vector_size(2 * HT_LANES), aligned(1), may_alias));
  typedef int8_t signed_bytes __attribute__((vector_size(2 * HT_LANES)));
  const bytes v = *(const bytes*)((const uint8_t*)p->a + at);
  return p->a_is_signed ? __builtin_convertvector((signed_bytes)v, ht_pairs)
                        : __builtin_convertvector(v, ht_pairs);
}

HT_INLINE void ht_transform_integer_patch(const ht_integer_product* p, ht_integer_patch patch,
                                          ht_pairs* to) {
  const ht_index top = patch.y - p->padding_y, left = patch.x - p->padding_x;
  const ht_index corner =
      patch.image * p->image_stride + top * p->line_stride + left * p->a_row_stride;
  const ht_index vectors = p->channels / (2 * HT_LANES);
  HT_NO_UNROLL
  for (ht_index c = 0; c < vectors; ++c) {
    ht_pairs v[HT_INTEGER_POINTS];
    HT_UNROLL
    for (ht_index i = 0; i < HT_INTEGER_POINTS; ++i) {
      const ht_index at = corner + i / 4 * p->line_stride + i % 4 * p->a_row_stride;
      const int is_inside = ht_within(top + i / 4, p->height) && ht_within(left + i % 4, p->width);
      v[i] = is_inside ? ht_widen_channels(p, at + c * 2 * HT_LANES) : (ht_pairs){0};
    }
    HT_UNROLL
    for (ht_index y = 0; y < 4; ++y) ht_spread_pixels(v + 4 * y, 1);
    HT_UNROLL
    for (ht_index x = 0; x < 4; ++x) ht_spread_pixels(v + x, 4);
    HT_UNROLL
    for (ht_index i = 0; i < HT_INTEGER_POINTS; ++i) to[i * vectors + c] = v[i];
  }
}

/* In vectors, of one panel's weights at one point. An odd line keeps the points out of each other's
 * sets in the cache. */
HT_INLINE ht_index ht_point_vectors(const ht_integer_product* p) {
  return (p->channels / 2 + 1) * HT_PANEL_VECTORS;
}

HT_INLINE void ht_transform_integer_panel(const ht_integer_product* p, const uint8_t* panel,
                                          ht_pairs* to) {
  HT_NO_UNROLL
  for (ht_index quad = 0; quad < p->channels / 4; ++quad) {
    HT_UNROLL
    for (ht_index half = 0; half < 2; ++half) {
      HT_NO_UNROLL
      for (ht_index vector = 0; vector < HT_PANEL_VECTORS; ++vector, ++to) {
        const uint8_t* from = panel + 4 * (quad * HT_PANEL + vector * HT_LANES);
        ht_pairs v[HT_INTEGER_POINTS];
        HT_UNROLL
        for (ht_index i = 0; i < 9; ++i)
          v[i / 3 * 4 + i % 3] = ht_widen_weights(p, from + i * p->channels * HT_PANEL, half);
        HT_UNROLL
        for (ht_index x = 0; x < 3; ++x) ht_spread_taps(v + x, 4);
        HT_UNROLL
        for (ht_index y = 0; y < 4; ++y) {
          ht_spread_taps(v + 4 * y, 1);
          HT_UNROLL
          for (ht_index i = 4 * y; i < 4 * y + 4; ++i) to[i * ht_point_vectors(p)] = v[i];
        }
      }
    }
  }
}

/* `sums` has a panel's vectors for each point, a register tile apart. */
HT_INLINE void ht_finish_integer_patch(const ht_integer_product* p, ht_integer_patch patch,
                                       const ht_vec* sums, ht_index column, ht_epilogue epilogue,
                                       const void* args) {
  const ht_index first = (patch.image * p->out_height + patch.y) * p->out_width + patch.x;
  ht_vec pixels[4][HT_PANEL_VECTORS];
  HT_UNROLL
  for (ht_index vector = 0; vector < HT_PANEL_VECTORS; ++vector) {
    ht_uvec v[HT_INTEGER_POINTS];
    HT_UNROLL
    for (ht_index i = 0; i < HT_INTEGER_POINTS; ++i)
      v[i] = (ht_uvec)sums[i * p->tile_rows * HT_PANEL_VECTORS + vector];
    HT_UNROLL
    for (ht_index y = 0; y < 4; ++y) ht_gather_points(v + 4 * y, 1);
    HT_UNROLL
    for (ht_index x = 0; x < 2; ++x) ht_gather_points(v + x, 4);
    HT_UNROLL
    for (ht_index i = 0; i < 4; ++i)
      pixels[i][vector] = (ht_vec)((ht_ivec)v[i / 2 * 4 + i % 2] >> 2);
  }
  HT_NO_UNROLL
  for (ht_index i = 0; i < 4; ++i) {
    if (patch.y + (i >> 1) < p->out_height && patch.x + (i & 1) < p->out_width) {
      ht_finish_row(pixels[i], HT_PANEL_VECTORS, first + (i >> 1) * p->out_width + (i & 1), column,
                    p->columns, epilogue, args);
    }
  }
}

HT_INLINE void ht_conv_integer_winograd(const ht_conv_integer_winograd_problem* p, ht_index begin,
                                        ht_index end, void* scratch, ht_epilogue epilogue,
                                        const void* epilogue_args) {
  const ht_index tile_sums = p->tile_rows * HT_PANEL_VECTORS;
  const ht_index panel_vectors = HT_INTEGER_POINTS * ht_point_vectors(p);
  ht_vec* const sums = (ht_vec*)scratch;
  ht_pairs* const weights = (ht_pairs*)(sums + HT_INTEGER_POINTS * tile_sums);
  char* const copies = (char*)(weights + p->column_block / HT_PANEL * panel_vectors);
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_integer_block block = ht_find_block(p, tile);
    const ht_index panels = ht_ceil_div(block.end_column - block.first_column, HT_PANEL);
    const uint8_t* packed = (const uint8_t*)p->b + block.first_column * p->depth;
    ht_prefetcher prefetcher =
        ht_prefetch_next_block(p, block, HT_INTEGER_POINTS * p->channels / 4);
    if (tile == begin || block.first_column == 0) {
      HT_NO_UNROLL
      for (ht_index row = 0; row < block.rows; ++row) {
        ht_transform_integer_patch(p, ht_find_integer_patch(p, block.first_row + row),
                                   (ht_pairs*)(copies + row * p->copy_bytes));
      }
    }
    if (tile == begin || p->columns > p->column_block) {
      HT_NO_UNROLL
      for (ht_index i = 0; i < panels; ++i)
        ht_transform_integer_panel(p, packed + i * HT_PANEL * p->depth,
                                   weights + i * panel_vectors);
    }
    HT_NO_UNROLL
    for (ht_index row = 0; row < block.rows; row += p->tile_rows) {
      HT_NO_UNROLL
      for (ht_index i = 0; i < panels; ++i) {
        HT_NO_UNROLL
        for (ht_index point = 0; point < HT_INTEGER_POINTS; ++point) {
          ht_multiply_pairs(p, sums + point * tile_sums,
                            copies + row * p->copy_bytes + 2 * point * p->channels,
                            weights + i * panel_vectors + point * ht_point_vectors(p), 1,
                            p->channels, 0, &prefetcher);
        }
        HT_NO_UNROLL
        for (ht_index r = 0; r < ht_min(p->tile_rows, block.rows - row); ++r) {
          ht_finish_integer_patch(p, ht_find_integer_patch(p, block.first_row + row + r),
                                  sums + r * HT_PANEL_VECTORS, block.first_column + i * HT_PANEL,
                                  epilogue, epilogue_args);
        }
      }
    }
  }
}

HT_TARGET_END

#endif
