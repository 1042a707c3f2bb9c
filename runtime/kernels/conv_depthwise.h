/* Convolution in which a filter sees one channel (depthwise) or a few (narrow groups). There is too
 * little depth for a matrix product, so a vector of filters slides along the rows instead, and uses
 * each input that it loads for all the windows that hold it.
 *
 * Channels are adjacent in the input. A group's filters divide a panel, and it has no more channels
 * than filters. Weights are [panel][window row][window column][channel of a group][HT_PANEL].
 *
 * A tile of work is a run of neighbouring pixels in one output row. It goes through the filters in
 * order, so all memory is read and written in streams. */
#ifndef HT_KERNELS_CONV_DEPTHWISE_H
#define HT_KERNELS_CONV_DEPTHWISE_H

#include "kernels/blocks.h"
#include "kernels/epilogue.h"

#define HT_MAX_RUN 8
#define HT_MAX_TAPS 7

HT_TARGET_BEGIN

typedef struct {
  const float *input, *weights;
  ht_index height, width, out_height, out_width;
  ht_index image_stride, row_stride, pixel_stride;
  ht_index groups, channels, filters; /* The last two are those of one group. */
  ht_index size_y, stride_y, dilation_y, padding_y;
  ht_index size_x, stride_x, dilation_x, padding_x;
  ht_index run; /* Pixels in a tile. */
  /* Columns of the window to slide at once. 0 if windows are dilated or do not overlap. */
  ht_index taps;
  ht_index prefetch;
} ht_conv_depthwise_problem;

/* What one vector of filters meets in one row of a run's windows, in one channel of each group. */
typedef struct {
  ht_index start;   /* Of the first cell, which may lie in the padding, at the first group. */
  ht_index left;    /* That cell's column. */
  ht_index channel; /* Within a group. */
  ht_index count;   /* Of filters. */
  const float* weights;
} ht_window_row;

/* Gives each lane what its filter sees in cell x. */
HT_INLINE ht_vec ht_load_cell(const ht_conv_depthwise_problem* p, ht_window_row row, ht_index x) {
  const float* cell = p->input + (row.start + x * p->pixel_stride);
  if (p->filters >= HT_LANES) return ht_vsplat(cell[row.channel]);
  const ht_vec groups = ht_vload_n(cell, row.count / p->filters * p->channels);
  if (p->filters == 1) return groups;
#define HT_OF_GROUP(lane) groups[(lane) / p->filters * p->channels + row.channel]
  return (ht_vec){HT_EACH_LANE(HT_OF_GROUP)};
#undef HT_OF_GROUP
}

/* Whether cell x of a run is inside the input. With constant sizes, only the ends are tested. */
HT_INLINE int ht_is_inside(const ht_conv_depthwise_problem* p, ht_window_row row, ht_index x) {
  const ht_index last_left = (p->out_width - 1) / p->run * p->run * p->stride_x - p->padding_x;
  if (p->taps == p->size_x && x >= p->padding_x && last_left + x < p->width) return 1;
  return (int)__builtin_expect(ht_within(row.left + x, p->width), 1);
}

#ifdef __aarch64__

/* Loads all inputs before the first is used. There are registers for that, and a core that runs in
 * order then meets each sum only once in a run's length. */
HT_INLINE void ht_slide_taps(const ht_conv_depthwise_problem* p, ht_vec* sums, ht_window_row row,
                             ht_index taps) {
  ht_vec values[2 * HT_MAX_RUN + HT_MAX_TAPS];
  HT_UNROLL
  for (ht_index x = 0; x < (p->run - 1) * p->stride_x + taps; ++x) {
    values[x] = ht_is_inside(p, row, x) ? ht_load_cell(p, row, x) : ht_vsplat(0);
  }
  HT_UNROLL
  for (ht_index j = 0; j < taps; ++j) {
    const ht_vec weight = ht_vload(row.weights + j * p->channels * HT_PANEL);
    HT_UNROLL
    for (ht_index i = 0; i < p->run; ++i) {
      sums[i] = ht_vfma(values[i * p->stride_x + j], weight, sums[i]);
    }
  }
}

#else

/* Neighbouring cells add to the same sums. So cells take their turns a window apart, and one
 * multiplication need not wait for the last. */
HT_INLINE void ht_slide_taps(const ht_conv_depthwise_problem* p, ht_vec* sums, ht_window_row row,
                             ht_index taps) {
  const ht_index cells = (p->run - 1) * p->stride_x + taps;
  ht_vec weights[HT_MAX_TAPS];
  HT_UNROLL
  for (ht_index j = 0; j < taps; ++j) {
    weights[j] = ht_vload(row.weights + j * p->channels * HT_PANEL);
  }
  HT_UNROLL
  for (ht_index phase = 0; phase < taps; ++phase) {
    HT_UNROLL
    for (ht_index turn = 0; turn < ht_ceil_div(cells, taps); ++turn) {
      const ht_index x = turn * taps + phase;
      if (x >= cells || !ht_is_inside(p, row, x)) continue;
      const ht_vec value = ht_load_cell(p, row, x);
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) {
        const ht_index j = x - i * p->stride_x;
        if (ht_within(j, taps)) sums[i] = ht_vaccumulate(sums[i], value, weights[j]);
      }
    }
  }
}

#endif

/* A window that is too wide for the registers is taken in pieces. */
HT_INLINE void ht_slide_along_row(const ht_conv_depthwise_problem* p, ht_vec* sums,
                                  ht_window_row row) {
  const ht_index cells = (p->run - 1) * p->stride_x + p->taps;
  const ht_index pieces = (p->size_x - 1) / p->taps;
  HT_NO_UNROLL
  for (ht_index piece = 0; piece < pieces; ++piece) {
    if (row.left + cells > 0 && row.left < p->width) ht_slide_taps(p, sums, row, p->taps);
    row.start += p->taps * p->pixel_stride;
    row.left += p->taps;
    row.weights += p->taps * p->channels * HT_PANEL;
  }
  ht_slide_taps(p, sums, row, p->size_x - pieces * p->taps);
}

HT_INLINE void ht_step_along_row(const ht_conv_depthwise_problem* p, ht_vec* sums,
                                 ht_window_row row) {
  HT_NO_UNROLL
  for (ht_index j = 0; j < p->size_x; ++j) {
    const ht_vec weight = ht_vload(row.weights + j * p->channels * HT_PANEL);
    HT_UNROLL
    for (ht_index i = 0; i < p->run; ++i) {
      const ht_index x = i * p->stride_x + j * p->dilation_x;
      if (ht_is_inside(p, row, x)) {
        const ht_vec value = ht_load_cell(p, row, x);
        sums[i] = ht_vaccumulate(sums[i], value, weight);
      }
    }
  }
}

/* `row` is that of the first channel. */
HT_INLINE void ht_convolve_row(const ht_conv_depthwise_problem* p, ht_vec* sums,
                               ht_window_row row) {
  /* Where a vector is several groups, each channel has its own shuffle. */
  const ht_index unrolled = p->filters < HT_LANES ? p->channels : 1;
  HT_NO_UNROLL
  for (ht_index turn = 0; turn < p->channels / unrolled; ++turn) {
    HT_UNROLL
    for (ht_index i = 0; i < unrolled; ++i) {
      if (p->taps > 0) {
        ht_slide_along_row(p, sums, row);
      } else {
        ht_step_along_row(p, sums, row);
      }
      row.channel += 1;
      row.weights += HT_PANEL;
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
  const ht_index filters = p->groups * p->filters, row_depth = p->size_x * p->channels;
  const ht_index runs = ht_ceil_div(p->out_width, p->run);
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
    for (ht_index f = 0; f < filters; f += HT_LANES) {
      const ht_index count = ht_block_size(f, HT_LANES, filters), lane = f & (HT_PANEL - 1);
      const ht_index start = corner + f / p->filters * p->channels;
      const float* weights = p->weights + (f - lane) * p->size_y * row_depth + lane;
      ht_vec sums[HT_MAX_RUN];
      if (p->prefetch) ht_prefetch_next_run(p, corner, f);
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) sums[i] = ht_vsplat(0);
      HT_NO_UNROLL
      for (ht_index y = first; y < stop; ++y) {
        const ht_window_row row = {start + y * p->dilation_y * p->row_stride, left, 0, count,
                                   weights + y * row_depth * HT_PANEL};
        ht_convolve_row(p, sums, row);
      }
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) {
        if (i < pixels) epilogue(epilogue_args, line * p->out_width + out_x + i, f, count, sums[i]);
      }
    }
  }
}

HT_TARGET_END

#endif
