/* Convolution with fewer multiplications along one axis, by Toom and Cook's F(4, taps). It serves
 * the windows that conv_winograd.h does not: those of one axis, and long or dilated ones.
 *
 * Each line of the output is cut into runs of 4 pixels, a dilation apart. The window is cut into
 * pieces of 2 to 5 taps, a stride apart. The taps + 3 inputs that a piece meets under a run are
 * transformed into as many points, as the weights were when they were packed. At each point the
 * convolution is then a matrix product of runs by pieces and channels by filters, and a second
 * transform turns the points back into pixels.
 *
 * The points are two or three pairs of opposites, 0 if their number is even, and infinity. Weights
 * are [block of filters][point][panel][piece][channel][HT_PANEL]. A tile of work is a block of runs
 * by a block of filters. Here x is the axis along the lines, and y the one across them. */
#ifndef HT_KERNELS_CONV_LINES_H
#define HT_KERNELS_CONV_LINES_H

#include "kernels/product.h"

#define HT_LINE_RUN 4
#define HT_LINE_MAX_POINTS 8

HT_TARGET_BEGIN

typedef struct {
  const float *input, *weights;
  ht_index batch, height, width, out_height, out_width, channels, filters;
  ht_index image_stride, row_stride, pixel_stride;
  ht_index out_row_step, out_pixel_step; /* In the epilogue's rows. */
  ht_index size_y, stride_y, dilation_y, padding_y;
  ht_index stride_x, dilation_x, padding_x; /* One of the first two is 1. */
  ht_index taps, row_pieces;
  ht_index run_block, filter_block;
  ht_index tile_rows, tile_vectors;
} ht_conv_lines_problem;

HT_INLINE float ht_pair_of_points(ht_index pair) { return pair == 0 ? 0.5f : pair == 1 ? 2 : 1; }

/* A point's value is the product of (shift - other point) over the finite points, applied to `in`.
 * For a pair at +-a, that is (shift^2 - a^2). */
HT_INLINE void ht_line_to_points(ht_index points, const ht_vec* in, ht_vec* out) {
  const ht_index pairs = (points - 1) / 2, zero = 1 - points % 2;
  HT_UNROLL
  for (ht_index pair = 0; pair < pairs; ++pair) {
    const float a = ht_pair_of_points(pair);
    ht_vec rest[HT_LINE_MAX_POINTS];
    HT_UNROLL
    for (ht_index i = 0; i < points; ++i) rest[i] = in[i];
    HT_UNROLL
    for (ht_index other = 1; other < pairs; ++other) {
      const float b = ht_pair_of_points((pair + other) % pairs);
      HT_UNROLL
      for (ht_index i = 0; i < points - 2; ++i)
        rest[i] = ht_vfma(rest[i], ht_vsplat(-b * b), rest[i + 2]);
    }
    out[2 * pair] = ht_vfma(rest[zero], ht_vsplat(a), rest[zero + 1]);
    out[2 * pair + 1] = ht_vfma(rest[zero], ht_vsplat(-a), rest[zero + 1]);
    HT_UNROLL
    for (ht_index i = 0; i <= zero; ++i)
      out[2 * pairs + i] = ht_vfma(rest[i], ht_vsplat(-a * a), rest[i + 2]);
  }
}

HT_INLINE void ht_points_to_run(ht_index points, const ht_vec* in, ht_vec* out) {
  out[0] = points % 2 ? ht_vsplat(0) : in[points - 2];
  out[1] = out[2] = ht_vsplat(0);
  out[3] = in[points - 1];
  HT_UNROLL
  for (ht_index pair = 0; pair < (points - 1) / 2; ++pair) {
    const float a = ht_pair_of_points(pair);
    const ht_vec even = in[2 * pair] + in[2 * pair + 1], odd = in[2 * pair] - in[2 * pair + 1];
    out[0] += even;
    out[1] = ht_vfma(odd, ht_vsplat(a), out[1]);
    out[2] = ht_vfma(even, ht_vsplat(a * a), out[2]);
    out[3] = ht_vfma(odd, ht_vsplat(a * a * a), out[3]);
  }
}

/* A run's image, and its first output pixel there. */
typedef struct {
  ht_index image, y, x;
} ht_line_run;

HT_INLINE ht_index ht_runs_in_line(const ht_conv_lines_problem* p) {
  return ht_ceil_div(p->out_width, HT_LINE_RUN * p->dilation_x) * p->dilation_x;
}

HT_INLINE ht_line_run ht_find_run(const ht_conv_lines_problem* p, ht_index number) {
  const ht_index line = number / ht_runs_in_line(p), at = number % ht_runs_in_line(p);
  const ht_line_run run = {line / p->out_height, line % p->out_height,
                           at / p->dilation_x * p->dilation_x * HT_LINE_RUN + at % p->dilation_x};
  return run;
}

/* Writes all pieces and channels of one run at each point. `zeros` stands in for the padding. */
HT_INLINE void ht_transform_run(const ht_conv_lines_problem* p, ht_line_run run, const float* zeros,
                                float* to, ht_index point_stride) {
  const ht_index points = p->taps + HT_LINE_RUN - 1;
  HT_NO_UNROLL
  for (ht_index piece = 0; piece < p->size_y * p->row_pieces; ++piece, to += p->channels) {
    const ht_index row = piece / p->row_pieces, along = piece % p->row_pieces;
    const ht_index tap = along / p->stride_x * p->stride_x * p->taps + along % p->stride_x;
    const ht_index y = run.y * p->stride_y + row * p->dilation_y - p->padding_y;
    const ht_index left = run.x * p->stride_x + tap * p->dilation_x - p->padding_x;
    const float* pixels[HT_LINE_MAX_POINTS];
    HT_UNROLL
    for (ht_index i = 0; i < points; ++i) {
      const ht_index x = left + i * p->stride_x * p->dilation_x;
      const ht_index at = run.image * p->image_stride + y * p->row_stride + x * p->pixel_stride;
      pixels[i] = ht_within(y, p->height) && ht_within(x, p->width) ? p->input + at : zeros;
    }
    HT_NO_UNROLL
    for (ht_index c = 0; c < p->channels; c += HT_LANES) {
      const ht_index count = ht_block_size(c, HT_LANES, p->channels);
      ht_vec in[HT_LINE_MAX_POINTS], out[HT_LINE_MAX_POINTS];
      HT_UNROLL
      for (ht_index i = 0; i < points; ++i) in[i] = ht_vload_n(pixels[i] + c, count);
      ht_line_to_points(points, in, out);
      HT_UNROLL
      for (ht_index i = 0; i < points; ++i) ht_vstore(to + i * point_stride + c, out[i]);
    }
  }
}

/* Finishes one vector of filters of one run. */
HT_INLINE void ht_finish_run(const ht_conv_lines_problem* p, ht_line_run run, ht_index filter,
                             const float* products, ht_index point_stride, ht_epilogue epilogue,
                             const void* epilogue_args) {
  const ht_index points = p->taps + HT_LINE_RUN - 1;
  const ht_index line = run.image * p->out_height * p->out_width + run.y * p->out_row_step;
  ht_vec in[HT_LINE_MAX_POINTS], out[HT_LINE_RUN];
  HT_UNROLL
  for (ht_index i = 0; i < points; ++i) in[i] = ht_vload(products + i * point_stride);
  ht_points_to_run(points, in, out);
  HT_UNROLL
  for (ht_index i = 0; i < HT_LINE_RUN; ++i) {
    const ht_index x = run.x + i * p->dilation_x;
    if (x >= p->out_width) continue;
    epilogue(epilogue_args, line + x * p->out_pixel_step, filter,
             ht_block_size(filter, HT_LANES, p->filters), out[i]);
  }
}

/* Scratch holds a pixel of zeros, the inputs at each point and the products at each point. Points
 * lie an extra cache line apart, which also takes the vector that overruns the last channel. */
HT_INLINE void ht_conv_lines(const ht_conv_lines_problem* p, ht_index begin, ht_index end,
                             void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index points = p->taps + HT_LINE_RUN - 1;
  const ht_index depth = p->size_y * p->row_pieces * p->channels;
  const ht_index all_runs = p->batch * p->out_height * ht_runs_in_line(p);
  const ht_index filter_blocks = ht_ceil_div(p->filters, p->filter_block);
  const ht_index run_floats = ht_round_up(depth, HT_PANEL);
  const ht_index input_stride = p->run_block * run_floats + HT_PANEL;
  const ht_index product_stride = p->run_block * p->filter_block + HT_PANEL;
  float* const zeros = (float*)scratch;
  float* const inputs = zeros + ht_round_up(p->channels, HT_PANEL);
  float* const products = inputs + points * input_stride;
  for (ht_index c = 0; c < p->channels; c += HT_LANES) ht_vstore(zeros + c, ht_vsplat(0));

  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index first = tile / filter_blocks * p->run_block;
    const ht_index runs = ht_block_size(first, p->run_block, all_runs);
    const ht_index filter = tile % filter_blocks * p->filter_block;
    const ht_index filters = ht_block_size(filter, p->filter_block, p->filters);
    const ht_index padded = ht_round_up(filters, HT_PANEL);
    HT_NO_UNROLL
    for (ht_index i = 0; (tile == begin || filter == 0) && i < runs; ++i)
      ht_transform_run(p, ht_find_run(p, first + i), zeros, inputs + i * run_floats, input_stride);
    HT_NO_UNROLL
    for (ht_index point = 0; point < points; ++point) {
      const float* weights = p->weights + (filter * points + point * padded) * depth;
      const ht_stash stash = {products + point * product_stride, p->filter_block};
      const ht_outlet outlet = {&stash, 0, 1};
      ht_product product = {
          .a = {inputs + point * input_stride, run_floats, 1},
          .b = {weights, HT_PANEL, depth * HT_PANEL, 0, padded, padded},
          .rows = runs,
          .depth = depth,
          .tile = {p->tile_rows, p->tile_vectors},
      };
      product.prefetcher = ht_prefetch_weights(&product.b, runs, depth, product.tile);
      ht_multiply(&product, ht_to_stash, outlet);
    }
    HT_NO_UNROLL
    for (ht_index i = 0; i < runs; ++i) {
      const ht_line_run run = ht_find_run(p, first + i);
      HT_NO_UNROLL
      for (ht_index f = 0; f < filters; f += HT_LANES) {
        ht_finish_run(p, run, filter + f, products + i * p->filter_block + f, product_stride,
                      epilogue, epilogue_args);
      }
    }
  }
}

HT_TARGET_END

#endif
