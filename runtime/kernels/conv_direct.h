/* Any convolution, as a matrix product whose rows are the windows of output pixels. Windows that
 * lie inside the input are read in place, through any strides. Only register tiles that touch the
 * padding have their windows copied out first.
 *
 * Weights are panels [group][panel][window row][window column][channel][HT_PANEL]. A tile of work
 * is a block of pixels by a block of filters. */
#ifndef HT_KERNELS_CONV_DIRECT_H
#define HT_KERNELS_CONV_DIRECT_H

#include "kernels/accumulate.h"
#include "kernels/outlet.h"

/* The most steps in a row of a window that are written out. */
#define HT_SHORT_ROW 12

HT_TARGET_BEGIN

typedef struct {
  const float *input, *weights;
  ht_index batch, height, width, out_height, out_width;
  ht_index image_stride, row_stride, pixel_stride, channel_stride;
  ht_index groups, channels, filters; /* The last two are those of one group. */
  ht_index size_y, stride_y, dilation_y, padding_y;
  ht_index size_x, stride_x, dilation_x, padding_x;
  ht_index pixel_block, filter_block; /* With groups, a block of filters is whole groups. */
  ht_index tile_rows, tile_vectors;
  ht_index prefetch, unroll_epilogue;
} ht_conv_direct_problem;

/* One group's share of a block of pixels. */
typedef struct {
  const float* input;
  ht_panels weights;
  ht_index first_pixel, pixels;
  ht_index* starts; /* Where each window starts in the input, or -1 if it touches the padding. */
  float* copies;    /* Room for each window. */
} ht_conv_block;

HT_INLINE ht_index ht_window_floats(const ht_conv_direct_problem* p) {
  return p->size_y * p->size_x * p->channels;
}

HT_INLINE void ht_find_windows(const ht_conv_direct_problem* p, const ht_conv_block* block) {
  const ht_index last_y = p->height - 1 - (p->size_y - 1) * p->dilation_y;
  const ht_index last_x = p->width - 1 - (p->size_x - 1) * p->dilation_x;
  ht_index line = block->first_pixel / p->out_width, out_x = block->first_pixel % p->out_width;
  HT_NO_UNROLL
  for (ht_index i = 0; i < block->pixels; ++line, out_x = 0) {
    const ht_index y = line % p->out_height * p->stride_y - p->padding_y;
    const ht_index start = line / p->out_height * p->image_stride + y * p->row_stride;
    const ht_index stop = ht_min(block->pixels, i + p->out_width - out_x);
    const int fits = y >= 0 && y <= last_y;
    HT_NO_UNROLL
    for (ht_index x = out_x * p->stride_x - p->padding_x; i < stop; ++i, x += p->stride_x) {
      block->starts[i] = fits && x >= 0 && x <= last_x ? start + x * p->pixel_stride : -1;
    }
  }
}

/* Writes up to a vector past the end of the copy. */
HT_INLINE void ht_copy_window(const ht_conv_direct_problem* p, const float* input, ht_index pixel,
                              float* copy) {
  const ht_index line = pixel / p->out_width, image = line / p->out_height * p->image_stride;
  const ht_index top = line % p->out_height * p->stride_y - p->padding_y;
  const ht_index left = pixel % p->out_width * p->stride_x - p->padding_x;
  HT_NO_UNROLL
  for (ht_index i = 0; i < p->size_y; ++i) {
    for (ht_index j = 0; j < p->size_x; ++j, copy += p->channels) {
      const ht_index y = top + i * p->dilation_y, x = left + j * p->dilation_x;
      const ht_index cell = image + y * p->row_stride + x * p->pixel_stride;
      const int inside = ht_within(y, p->height) && ht_within(x, p->width);
      HT_NO_UNROLL
      for (ht_index c = 0; c < p->channels; c += HT_LANES) {
        ht_vec value = ht_vsplat(0);
        if (inside) {
          value = ht_vload_strided(input + cell + c * p->channel_stride, p->channel_stride,
                                   ht_block_size(c, HT_LANES, p->channels));
        }
        ht_vstore(copy + c, value);
      }
    }
  }
}

HT_INLINE void ht_accumulate_in_place(const ht_conv_direct_problem* p, ht_vec* sums,
                                      ht_tile_shape shape, const float* const* a,
                                      const float* const* b, ht_prefetcher* prefetcher) {
  /* Where the cells of a window's row follow each other, they are one stretch. */
  const int joined = p->dilation_x * p->pixel_stride == p->channels * p->channel_stride;
  const ht_index cells = joined ? p->size_x : 1;
#ifdef HT_LANE_FACTORS
  /* Factors must lie side by side. In planes of channels, as images have, that is along a row. */
  if (p->channel_stride != 1 && p->dilation_x * p->pixel_stride == 1 && p->size_x >= 3) {
    HT_NO_UNROLL
    for (ht_index i = 0; i < p->size_y; ++i) {
      HT_NO_UNROLL
      for (ht_index c = 0; c < p->channels; ++c) {
        const ht_stretch stretch = {i * p->dilation_y * p->row_stride + c * p->channel_stride, 1,
                                    (i * p->size_x * p->channels + c) * HT_PANEL,
                                    p->channels * HT_PANEL, p->size_x};
        ht_accumulate(sums, shape, a, b, stretch, prefetcher);
      }
    }
    return;
  }
#elif HT_LANES > 1
  /* In planes, a stretch for each cell would be mostly overhead. */
  if (p->channel_stride != 1 && p->size_x * p->channels <= HT_SHORT_ROW) {
    HT_NO_UNROLL
    for (ht_index i = 0; i < p->size_y; ++i) {
      HT_UNROLL
      for (ht_index k = 0; k < p->size_x * p->channels; ++k) {
        const ht_index cell = k / p->channels * p->dilation_x * p->pixel_stride;
        ht_tile_step(sums, shape, a,
                     i * p->dilation_y * p->row_stride + cell + k % p->channels * p->channel_stride,
                     b, (i * p->size_x * p->channels + k) * HT_PANEL);
      }
    }
    return;
  }
#endif
  HT_NO_UNROLL
  for (ht_index i = 0; i < p->size_y; ++i) {
    HT_NO_UNROLL
    for (ht_index j = 0; j < p->size_x; j += cells) {
      const ht_stretch stretch = {
          i * p->dilation_y * p->row_stride + j * p->dilation_x * p->pixel_stride,
          p->channel_stride, (i * p->size_x + j) * p->channels * HT_PANEL, HT_PANEL,
          cells * p->channels};
      ht_accumulate(sums, shape, a, b, stretch, prefetcher);
    }
  }
}

HT_INLINE void ht_conv_tile(const ht_conv_direct_problem* p, const ht_conv_block* block,
                            ht_tile_shape shape, ht_index rows, ht_index row, ht_index column,
                            int copied, ht_prefetcher* prefetcher, ht_epilogue epilogue,
                            ht_outlet outlet) {
  const ht_index depth = ht_window_floats(p);
  const float* a[HT_MAX_TILE_ROWS];
  const float* b[HT_MAX_TILE_VECTORS];
  ht_vec sums[HT_MAX_TILE_SUMS];
  ht_index starts = 0;
  HT_UNROLL
  for (ht_index r = 0; r < shape.rows; ++r) starts |= block->starts[row + ht_min(r, rows - 1)];
  ht_find_vectors(b, shape, &block->weights, column);
  if (starts >= 0) {
    HT_UNROLL
    for (ht_index r = 0; r < shape.rows; ++r) {
      a[r] = block->input + block->starts[row + ht_min(r, rows - 1)];
    }
    ht_clear_tile(sums, shape);
    ht_accumulate_in_place(p, sums, shape, a, b, prefetcher);
  } else {
    const ht_stretch whole = {0, 1, 0, HT_PANEL, depth};
    HT_NO_UNROLL
    for (ht_index r = row; !copied && r < row + rows; ++r) {
      ht_copy_window(p, block->input, block->first_pixel + r, block->copies + r * depth);
    }
    HT_UNROLL
    for (ht_index r = 0; r < shape.rows; ++r) {
      a[r] = block->copies + row * depth + ht_min(r, rows - 1) * depth;
    }
    ht_clear_tile(sums, shape);
    ht_accumulate(sums, shape, a, b, whole, prefetcher);
  }
  ht_finish_tile(sums, shape, rows, row, column, p->filters, epilogue, outlet);
}

/* `copied` says that an earlier call has left this block's copies. */
HT_INLINE void ht_convolve_block(const ht_conv_direct_problem* p, const ht_conv_block* block,
                                 int copied, ht_epilogue epilogue, ht_outlet outlet) {
  const ht_tile_shape tall = {p->tile_rows, p->tile_vectors}, low = ht_short_tile(tall);
  const ht_index tall_rows = ht_rows_in_tall_tiles(block->pixels, tall);
  const ht_panels* b = &block->weights;
  ht_prefetcher prefetcher = {0, 0, 0};
  if (p->prefetch) prefetcher = ht_prefetch_weights(b, block->pixels, ht_window_floats(p), tall);
  HT_NO_UNROLL
  for (ht_index column = b->begin; column < b->end; column += tall.vectors * HT_LANES, copied = 1) {
    HT_NO_UNROLL
    for (ht_index row = 0; row < tall_rows; row += tall.rows) {
      ht_conv_tile(p, block, tall, tall.rows, row, column, copied, &prefetcher, epilogue, outlet);
    }
    HT_NO_UNROLL
    for (ht_index row = tall_rows; row < block->pixels; row += low.rows) {
      ht_conv_tile(p, block, low, ht_min(low.rows, block->pixels - row), row, column, copied,
                   &prefetcher, epilogue, outlet);
    }
  }
}

/* A vector of results may span groups, so whole groups are first laid side by side in `staged`. */
HT_INLINE void ht_convolve_groups(const ht_conv_direct_problem* p, ht_conv_block block,
                                  ht_index first_filter, ht_index filters, float* staged,
                                  ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index group_weights = ht_round_up(p->filters, HT_PANEL) * ht_window_floats(p);
  const ht_index row_stride = p->filter_block + HT_PANEL;
  HT_NO_UNROLL
  for (ht_index filter = 0; filter < filters; filter += p->filters) {
    const ht_index group = (first_filter + filter) / p->filters;
    const ht_stash stash = {staged + filter, row_stride};
    const ht_outlet outlet = {&stash, 0, 1};
    block.input = p->input + group * p->channels * p->channel_stride;
    block.weights.data = p->weights + group * group_weights;
    ht_convolve_block(p, &block, 0, ht_to_stash, outlet);
  }
  HT_NO_UNROLL
  for (ht_index row = 0; row < block.pixels; ++row) {
    HT_NO_UNROLL
    for (ht_index filter = 0; filter < filters; filter += HT_LANES) {
      epilogue(epilogue_args, block.first_pixel + row, first_filter + filter,
               ht_block_size(first_filter + filter, HT_LANES, p->groups * p->filters),
               ht_vload(staged + row * row_stride + filter));
    }
  }
}

/* Scratch holds the starts, the copies with a panel's width to spare, and any staged results. */
HT_INLINE void ht_conv_direct(const ht_conv_direct_problem* p, ht_index begin, ht_index end,
                              void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index depth = ht_window_floats(p), pixels = p->batch * p->out_height * p->out_width;
  const ht_index filter_blocks = ht_ceil_div(p->groups * p->filters, p->filter_block);
  float* const copies = (float*)((int64_t*)scratch + ht_round_up(p->pixel_block, 8));
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index pixel = tile / filter_blocks * p->pixel_block;
    const ht_index filter = tile % filter_blocks * p->filter_block;
    const ht_index filters = ht_block_size(filter, p->filter_block, p->groups * p->filters);
    const int same_pixels = tile != begin && filter != 0;
    ht_conv_block block = {
        .input = p->input,
        .weights = {p->weights, HT_PANEL, depth * HT_PANEL, 0, p->filters, p->filters},
        .first_pixel = pixel,
        .pixels = ht_block_size(pixel, p->pixel_block, pixels),
        .starts = (ht_index*)scratch,
        .copies = copies,
    };
    if (!same_pixels) ht_find_windows(p, &block);
    if (p->groups > 1) {
      float* staged = copies + p->pixel_block * depth + HT_PANEL;
      ht_convolve_groups(p, block, filter, filters, staged, epilogue, epilogue_args);
    } else {
      const ht_outlet outlet = {epilogue_args, pixel, p->unroll_epilogue != 0};
      block.weights.data += filter * depth;
      block.weights.begin = filter;
      block.weights.end = filter + filters;
      ht_convolve_block(p, &block, same_pixels, epilogue, outlet);
    }
  }
}

HT_TARGET_END

#endif
