/* Convolutions in the manner of matmul_compact.h: one copy of the code, weights without padding,
 * and scratch for no more than the windows of one tile. */
#ifndef HT_KERNELS_CONV_COMPACT_H
#define HT_KERNELS_CONV_COMPACT_H

#include "kernels/matmul_compact.h"

HT_TARGET_BEGIN

typedef struct {
  const float *input, *weights;
  ht_index height, width, out_height, out_width;
  ht_index image_stride, row_stride, pixel_stride, channel_stride;
  ht_index pixels;                    /* Of the output, through the whole batch. */
  ht_index groups, channels, filters; /* The last two are those of one group. */
  ht_index size_y, stride_y, dilation_y, padding_y;
  ht_index size_x, stride_x, dilation_x, padding_x;
} ht_conv_compact_problem, ht_conv_depthwise_compact_problem;

/* The image that an output pixel looks at, and the corner of its window there. */
typedef struct {
  ht_index image, top, left;
} ht_window;

HT_INLINE ht_window ht_window_of(const ht_conv_compact_problem* p, ht_index pixel) {
  const ht_index line = pixel / p->out_width;
  const ht_window window = {line / p->out_height * p->image_stride,
                            line % p->out_height * p->stride_y - p->padding_y,
                            pixel % p->out_width * p->stride_x - p->padding_x};
  return window;
}

HT_SHARED void ht_gather_window(const ht_conv_compact_problem* p, ht_index pixel, ht_index group,
                                float* __restrict to) {
  const ht_window window = ht_window_of(p, pixel);
  const ht_index start = window.image + group * p->channels * p->channel_stride;
  for (ht_index i = 0, y = window.top; i < p->size_y; ++i, y += p->dilation_y) {
    for (ht_index j = 0, x = window.left; j < p->size_x; ++j, x += p->dilation_x) {
      if (ht_within(y, p->height) && ht_within(x, p->width)) {
        const ht_index cell = start + y * p->row_stride + x * p->pixel_stride;
        for (ht_index c = 0; c < p->channels; ++c) *to++ = p->input[cell + c * p->channel_stride];
      } else {
        for (ht_index c = 0; c < p->channels; ++c) *to++ = 0;
      }
    }
  }
}

/* Weights are [group][window row][window column][channel][filter]. A tile of work is
 * HT_COMPACT_TILE pixels, whose windows are copied to scratch as the rows of a matrix. */
HT_SHARED void ht_conv_compact(const ht_conv_compact_problem* p, ht_index begin, ht_index end,
                               void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index depth = p->size_y * p->size_x * p->channels;
  float* const windows = (float*)scratch;
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index pixel = tile * HT_COMPACT_TILE;
    for (ht_index group = 0; group < p->groups; ++group) {
      const ht_matmul_compact_problem product = {.a = windows,
                                                 .b = p->weights + group * depth * p->filters,
                                                 .rows = ht_min(HT_COMPACT_TILE, p->pixels - pixel),
                                                 .columns = p->filters,
                                                 .depth = depth,
                                                 .a_row_stride = depth,
                                                 .a_column_stride = 1,
                                                 .b_row_stride = p->filters,
                                                 .b_column_stride = 1};
      const ht_compact_outlet out = {epilogue, epilogue_args, pixel, group * p->filters};
      for (ht_index r = 0; r < product.rows; ++r)
        ht_gather_window(p, pixel + r, group, windows + r * depth);
      ht_multiply_rows(&product, 0, out);
    }
  }
}

/* `count`, a constant, neighbouring channels of one output pixel. */
HT_INLINE void ht_sum_taps(const ht_conv_depthwise_compact_problem* p, ht_window window,
                           ht_index channel, ht_index count, ht_vec* results) {
  ht_vec sums[HT_COMPACT_TILE];
  ht_index tap = channel;
  HT_UNROLL
  for (ht_index c = 0; c < count; ++c) sums[c] = ht_vsplat(0);
  for (ht_index i = 0, y = window.top; i < p->size_y; ++i, y += p->dilation_y) {
    const ht_index line = window.image + y * p->row_stride + channel;
    for (ht_index j = 0, x = window.left; j < p->size_x; ++j, x += p->dilation_x) {
      if (ht_within(y, p->height) && ht_within(x, p->width)) {
        const float* cell = p->input + line + x * p->pixel_stride;
        HT_UNROLL
        for (ht_index c = 0; c < count; ++c)
          sums[c] = ht_vaccumulate(sums[c], ht_vsplat(cell[c]), ht_vsplat(p->weights[tap + c]));
      }
      tap += p->groups;
    }
  }
  HT_UNROLL
  for (ht_index c = 0; c < count; ++c) results[c] = sums[c];
}

/* Each group is one channel, and channels lie side by side. Weights are [window row][window
 * column][channel]. A tile of work is a pixel. */
HT_SHARED void ht_conv_depthwise_compact(const ht_conv_depthwise_compact_problem* p, ht_index begin,
                                         ht_index end, void* scratch, ht_epilogue epilogue,
                                         const void* epilogue_args) {
  (void)scratch;
  for (ht_index pixel = begin; pixel < end; ++pixel) {
    const ht_window window = ht_window_of(p, pixel);
    for (ht_index channel = 0; channel < p->groups;) {
      ht_vec sums[HT_COMPACT_TILE];
      const ht_index count = channel + HT_COMPACT_TILE <= p->groups ? HT_COMPACT_TILE : 1;
      if (count == 1) {
        ht_sum_taps(p, window, channel, 1, sums);
      } else {
        ht_sum_taps(p, window, channel, HT_COMPACT_TILE, sums);
      }
      HT_NO_UNROLL
      for (ht_index c = 0; c < count; ++c, ++channel)
        epilogue(epilogue_args, pixel, channel, 1, sums[c]);
    }
  }
}

HT_TARGET_END

#endif
