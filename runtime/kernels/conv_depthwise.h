/* Convolution with one filter for each channel. Channels are adjacent in the input, and weights are
 * [window row][window column][channels, rounded up to a panel].
 *
 * A tile of work is a run of neighbouring pixels in one output row. It goes through the channels in
 * order, so all memory is read and written in streams. */
#ifndef HT_KERNELS_CONV_DEPTHWISE_H
#define HT_KERNELS_CONV_DEPTHWISE_H

#include "kernels/tile.h"

#define HT_MAX_RUN 8
#define HT_MAX_SLIDING_WINDOW 7

HT_TARGET_BEGIN

typedef struct {
  const float *input, *weights;
  ht_index height, width, out_height, out_width, channels;
  ht_index image_stride, row_stride, pixel_stride;
  ht_index size_y, stride_y, dilation_y, padding_y;
  ht_index size_x, stride_x, dilation_x, padding_x;
  ht_index run;     /* Pixels in a tile. */
  ht_index sliding; /* Whether windows are small, undilated and overlap. */
  ht_index prefetch;
} ht_conv_depthwise_problem;

/* One row of the windows of a run, in one vector of channels. */
typedef struct {
  const float* input;
  ht_index start; /* Of the first cell, which may lie in the padding. */
  ht_index left;  /* That cell's column. */
  ht_index count; /* Of channels. */
  const float* weights;
} ht_depthwise_row;

/* Whether cell x is padding in no run. With constant sizes, this leaves a test only at the ends. */
HT_INLINE int ht_always_inside(const ht_conv_depthwise_problem* p, ht_index x) {
  const ht_index last_left = (p->out_width - 1) / p->run * p->run * p->stride_x - p->padding_x;
  return x >= p->padding_x && last_left + x < p->width;
}

#ifdef __aarch64__

/* Loads each input once, and all before the first is used. There are registers for that, and a core
 * that runs in order then meets each sum only once in a run's length. */
HT_INLINE void ht_slide_along_row(const ht_conv_depthwise_problem* p, ht_vec* sums,
                                  ht_depthwise_row row) {
  ht_vec values[2 * HT_MAX_RUN + HT_MAX_SLIDING_WINDOW];
  HT_UNROLL
  for (ht_index x = 0; x < (p->run - 1) * p->stride_x + p->size_x; ++x) {
    values[x] = ht_always_inside(p, x) || ht_within(row.left + x, p->width)
                    ? ht_vload_n(row.input + (row.start + x * p->pixel_stride), row.count)
                    : ht_vsplat(0);
  }
  HT_UNROLL
  for (ht_index j = 0; j < p->size_x; ++j) {
    const ht_vec weight = ht_vload(row.weights + j * ht_round_up(p->channels, HT_PANEL));
    HT_UNROLL
    for (ht_index i = 0; i < p->run; ++i) {
      sums[i] = ht_vfma(values[i * p->stride_x + j], weight, sums[i]);
    }
  }
}

#else

/* Loads each input once, for all the windows that it is in. */
HT_INLINE void ht_slide_along_row(const ht_conv_depthwise_problem* p, ht_vec* sums,
                                  ht_depthwise_row row) {
  ht_vec weights[HT_MAX_SLIDING_WINDOW];
  HT_UNROLL
  for (ht_index j = 0; j < p->size_x; ++j) {
    weights[j] = ht_vload(row.weights + j * ht_round_up(p->channels, HT_PANEL));
  }
  HT_UNROLL
  for (ht_index x = 0; x < (p->run - 1) * p->stride_x + p->size_x; ++x) {
    if (ht_always_inside(p, x) || __builtin_expect(ht_within(row.left + x, p->width), 1)) {
      const ht_vec value = ht_vload_n(row.input + (row.start + x * p->pixel_stride), row.count);
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) {
        const ht_index j = x - i * p->stride_x;
        if (ht_within(j, p->size_x)) sums[i] = ht_vaccumulate(sums[i], value, weights[j]);
      }
    }
  }
}

#endif

HT_INLINE void ht_step_along_row(const ht_conv_depthwise_problem* p, ht_vec* sums,
                                 ht_depthwise_row row) {
  HT_NO_UNROLL
  for (ht_index j = 0; j < p->size_x; ++j) {
    const ht_vec weight = ht_vload(row.weights + j * ht_round_up(p->channels, HT_PANEL));
    HT_UNROLL
    for (ht_index i = 0; i < p->run; ++i) {
      const ht_index x = i * p->stride_x + j * p->dilation_x;
      if (__builtin_expect(ht_within(row.left + x, p->width), 1)) {
        const ht_vec value = ht_vload_n(row.input + (row.start + x * p->pixel_stride), row.count);
        sums[i] = ht_vaccumulate(sums[i], value, weight);
      }
    }
  }
}

/* Fetches one vector of channels' share of the inputs that the next run is the first to read. */
HT_INLINE void ht_prefetch_next_run(const ht_conv_depthwise_problem* p, ht_index corner,
                                    ht_index c) {
  const ht_index pixels = p->run * p->stride_x, bytes = sizeof(float);
  const ht_index next = corner + (pixels + p->size_x) * p->pixel_stride + c * pixels;
  HT_UNROLL
  for (ht_index y = p->size_y - p->stride_y; y < p->size_y; ++y) {
    const uintptr_t row = (uintptr_t)p->input + (uintptr_t)((next + y * p->row_stride) * bytes);
    HT_UNROLL
    for (ht_index at = 0; at < pixels * HT_LANES * bytes; at += HT_CACHE_LINE) {
      __builtin_prefetch((const void*)(row + (uintptr_t)at));
    }
  }
}

HT_INLINE void ht_conv_depthwise(const ht_conv_depthwise_problem* p, ht_index begin, ht_index end,
                                 void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index runs = ht_ceil_div(p->out_width, p->run);
  const ht_index row_of_weights = p->size_x * ht_round_up(p->channels, HT_PANEL);
  (void)scratch;
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index line = tile / runs, out_x = tile % runs * p->run;
    const ht_index pixels = ht_block_size(out_x, p->run, p->out_width);
    const ht_index top = line % p->out_height * p->stride_y - p->padding_y;
    const ht_index left = out_x * p->stride_x - p->padding_x;
    const ht_index corner =
        line / p->out_height * p->image_stride + top * p->row_stride + left * p->pixel_stride;
    /* The rows of the window that are inside the input. */
    const ht_index first = ht_ceil_div(ht_max(-top, 0), p->dilation_y);
    const ht_index stop = ht_min(p->size_y, ht_ceil_div(ht_max(p->height - top, 0), p->dilation_y));
    HT_NO_UNROLL
    for (ht_index c = 0; c < p->channels; c += HT_LANES) {
      const ht_index count = ht_block_size(c, HT_LANES, p->channels);
      ht_vec sums[HT_MAX_RUN];
      if (p->prefetch) ht_prefetch_next_run(p, corner, c);
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) sums[i] = ht_vsplat(0);
      HT_NO_UNROLL
      for (ht_index y = first; y < stop; ++y) {
        const ht_depthwise_row row = {p->input, corner + y * p->dilation_y * p->row_stride + c,
                                      left, count, p->weights + y * row_of_weights + c};
        if (p->sliding) {
          ht_slide_along_row(p, sums, row);
        } else {
          ht_step_along_row(p, sums, row);
        }
      }
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) {
        if (i < pixels) epilogue(epilogue_args, line * p->out_width + out_x + i, c, count, sums[i]);
      }
    }
  }
}

HT_TARGET_END

#endif
