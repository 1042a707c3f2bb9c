/* 3x3 convolution with fewer multiplications, by Winograd's F(2x2, 3x3) and F(4x4, 3x3).
 *
 * The output is cut into square patches of `side` 2 or 4. The (side + 2)^2 inputs under a patch are
 * transformed into as many points, as the weights were when they were packed. At each point the
 * convolution is then a plain matrix product of patches by channels by filters, and a second
 * transform turns the points back into pixels.
 *
 * F(4x4) interpolates at 0, +-5/8, +-3/2 and infinity, which loses fewer bits than the customary
 * +-1 and +-2. Weights are [block of filters][point][panel][channel][HT_PANEL], the order in which
 * they are read. A tile of work is a block of patches by a block of filters. */
#ifndef HT_KERNELS_CONV_WINOGRAD_H
#define HT_KERNELS_CONV_WINOGRAD_H

#include "kernels/product.h"

#define HT_WINOGRAD_NEAR 0.625f
#define HT_WINOGRAD_FAR 1.5f
#define HT_WINOGRAD_MAX_SPAN 6

HT_TARGET_BEGIN

typedef struct {
  const float *input, *weights;
  ht_index batch, height, width, out_height, out_width, channels, filters;
  ht_index image_stride, row_stride, pixel_stride;
  ht_index padding_y, padding_x;
  ht_index side;
  ht_index patch_block, filter_block;
  ht_index tile_rows, tile_vectors;
} ht_conv_winograd_problem;

/* From side + 2 inputs in a line to as many points. */
HT_INLINE void ht_inputs_to_points(ht_index side, const ht_vec* in, ht_vec* out) {
  const float a = HT_WINOGRAD_NEAR, b = HT_WINOGRAD_FAR;
  if (side == 2) {
    out[0] = in[2] - in[0];
    out[1] = in[2] + in[1];
    out[2] = in[2] - in[1];
    out[3] = in[3] - in[1];
  } else {
    const ht_vec product = ht_vsplat(a * a * b * b), sum = ht_vsplat(-a * a - b * b);
    const ht_vec near_even = ht_vfma(in[2], ht_vsplat(-b * b), in[4]);
    const ht_vec near_odd = ht_vfma(in[1], ht_vsplat(-b * b), in[3]) * a;
    const ht_vec far_even = ht_vfma(in[2], ht_vsplat(-a * a), in[4]);
    const ht_vec far_odd = ht_vfma(in[1], ht_vsplat(-a * a), in[3]) * b;
    out[0] = ht_vfma(in[0], product, ht_vfma(in[2], sum, in[4]));
    out[1] = near_even + near_odd;
    out[2] = near_even - near_odd;
    out[3] = far_even + far_odd;
    out[4] = far_even - far_odd;
    out[5] = ht_vfma(in[1], product, ht_vfma(in[3], sum, in[5]));
  }
}

/* From side + 2 points in a line to `side` outputs. */
HT_INLINE void ht_points_to_outputs(ht_index side, const ht_vec* in, ht_vec* out) {
  const float a = HT_WINOGRAD_NEAR, b = HT_WINOGRAD_FAR;
  const ht_vec near_even = in[1] + in[2], near_odd = in[1] - in[2];
  if (side == 2) {
    out[0] = in[0] + near_even;
    out[1] = in[3] + near_odd;
  } else {
    const ht_vec far_even = in[3] + in[4], far_odd = in[3] - in[4];
    out[0] = in[0] + near_even + far_even;
    out[1] = ht_vfma(near_odd, ht_vsplat(a), far_odd * b);
    out[2] = ht_vfma(near_even, ht_vsplat(a * a), far_even * (b * b));
    out[3] = ht_vfma(near_odd, ht_vsplat(a * a * a), ht_vfma(far_odd, ht_vsplat(b * b * b), in[5]));
  }
}

/* A patch's image, and its first output pixel there. */
typedef struct {
  ht_index image, y, x;
} ht_patch;

HT_INLINE ht_patch ht_find_patch(const ht_conv_winograd_problem* p, ht_index number) {
  const ht_index down = ht_ceil_div(p->out_height, p->side);
  const ht_index across = ht_ceil_div(p->out_width, p->side);
  const ht_patch patch = {number / across / down, number / across % down * p->side,
                          number % across * p->side};
  return patch;
}

/* Writes all channels of one patch at each point. `zeros` stands in for pixels of the padding. */
HT_INLINE void ht_transform_input(const ht_conv_winograd_problem* p, ht_patch patch,
                                  const float* zeros, float* points, ht_index point_stride) {
  const ht_index span = p->side + 2;
  const float* pixels[HT_WINOGRAD_MAX_SPAN][HT_WINOGRAD_MAX_SPAN];
  HT_NO_UNROLL
  for (ht_index i = 0; i < span; ++i) {
    HT_UNROLL
    for (ht_index j = 0; j < span; ++j) {
      const ht_index y = patch.y + i - p->padding_y, x = patch.x + j - p->padding_x;
      const ht_index at = patch.image * p->image_stride + y * p->row_stride + x * p->pixel_stride;
      pixels[i][j] = ht_within(y, p->height) && ht_within(x, p->width) ? p->input + at : zeros;
    }
  }
  HT_NO_UNROLL
  for (ht_index c = 0; c < p->channels; c += HT_LANES) {
    const ht_index count = ht_block_size(c, HT_LANES, p->channels);
    ht_vec halfway[HT_WINOGRAD_MAX_SPAN][HT_WINOGRAD_MAX_SPAN];
    ht_vec in[HT_WINOGRAD_MAX_SPAN], out[HT_WINOGRAD_MAX_SPAN];
    HT_NO_UNROLL
    for (ht_index i = 0; i < span; ++i) {
      HT_UNROLL
      for (ht_index j = 0; j < span; ++j) in[j] = ht_vload_n(pixels[i][j] + c, count);
      ht_inputs_to_points(p->side, in, halfway[i]);
    }
    HT_NO_UNROLL
    for (ht_index j = 0; j < span; ++j) {
      HT_UNROLL
      for (ht_index i = 0; i < span; ++i) in[i] = halfway[i][j];
      ht_inputs_to_points(p->side, in, out);
      HT_UNROLL
      for (ht_index i = 0; i < span; ++i) {
        ht_vstore(points + (i * span + j) * point_stride + c, out[i]);
      }
    }
  }
}

/* Finishes one vector of filters of one patch. */
HT_INLINE void ht_transform_output(const ht_conv_winograd_problem* p, ht_patch patch,
                                   ht_index filter, const float* points, ht_index point_stride,
                                   ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index span = p->side + 2, count = ht_block_size(filter, HT_LANES, p->filters);
  const ht_index rows = ht_block_size(patch.y, p->side, p->out_height);
  const ht_index columns = ht_block_size(patch.x, p->side, p->out_width);
  const ht_index corner = (patch.image * p->out_height + patch.y) * p->out_width + patch.x;
  ht_vec halfway[HT_WINOGRAD_MAX_SPAN][HT_WINOGRAD_MAX_SPAN];
  ht_vec in[HT_WINOGRAD_MAX_SPAN], out[HT_WINOGRAD_MAX_SPAN];
  HT_NO_UNROLL
  for (ht_index j = 0; j < span; ++j) {
    HT_UNROLL
    for (ht_index i = 0; i < span; ++i) in[i] = ht_vload(points + (i * span + j) * point_stride);
    ht_points_to_outputs(p->side, in, halfway[j]);
  }
  HT_NO_UNROLL
  for (ht_index i = 0; i < rows; ++i) {
    HT_UNROLL
    for (ht_index j = 0; j < span; ++j) in[j] = halfway[j][i];
    ht_points_to_outputs(p->side, in, out);
    HT_UNROLL
    for (ht_index j = 0; j < p->side; ++j) {
      if (j < columns)
        epilogue(epilogue_args, corner + i * p->out_width + j, filter, count, out[j]);
    }
  }
}

/* Scratch holds a pixel of zeros, the inputs at each point and the products at each point. Points
 * lie an extra cache line apart, or they would all compete for one set of the cache. */
HT_INLINE void ht_conv_winograd(const ht_conv_winograd_problem* p, ht_index begin, ht_index end,
                                void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index points = (p->side + 2) * (p->side + 2);
  const ht_index all_patches =
      p->batch * ht_ceil_div(p->out_height, p->side) * ht_ceil_div(p->out_width, p->side);
  const ht_index filter_blocks = ht_ceil_div(p->filters, p->filter_block);
  const ht_index pixel_floats = ht_round_up(p->channels, HT_PANEL);
  const ht_index input_stride = p->patch_block * pixel_floats + HT_PANEL;
  const ht_index product_stride = p->patch_block * p->filter_block + HT_PANEL;
  float* const zeros = (float*)scratch;
  float* const inputs = zeros + pixel_floats;
  float* const products = inputs + points * input_stride;
  for (ht_index c = 0; c < pixel_floats; c += HT_LANES) ht_vstore(zeros + c, ht_vsplat(0));

  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index first = tile / filter_blocks * p->patch_block;
    const ht_index patches = ht_block_size(first, p->patch_block, all_patches);
    const ht_index filter = tile % filter_blocks * p->filter_block;
    const ht_index filters = ht_block_size(filter, p->filter_block, p->filters);
    const ht_index padded = ht_round_up(filters, HT_PANEL);
    if (tile == begin || filter == 0) {
      HT_NO_UNROLL
      for (ht_index i = 0; i < patches; ++i) {
        ht_transform_input(p, ht_find_patch(p, first + i), zeros, inputs + i * pixel_floats,
                           input_stride);
      }
    }
    HT_NO_UNROLL
    for (ht_index point = 0; point < points; ++point) {
      const float* weights = p->weights + (filter * points + point * padded) * p->channels;
      const ht_stash stash = {products + point * product_stride, p->filter_block};
      const ht_outlet outlet = {&stash, 0, 1};
      ht_product product = {
          .a = {inputs + point * input_stride, pixel_floats, 1},
          .b = {weights, HT_PANEL, p->channels * HT_PANEL, 0, padded, padded},
          .rows = patches,
          .depth = p->channels,
          .tile = {p->tile_rows, p->tile_vectors},
      };
      product.prefetcher = ht_prefetch_weights(&product.b, patches, p->channels, product.tile);
      ht_multiply(&product, ht_to_stash, outlet);
    }
    HT_NO_UNROLL
    for (ht_index i = 0; i < patches; ++i) {
      const ht_patch patch = ht_find_patch(p, first + i);
      HT_NO_UNROLL
      for (ht_index f = 0; f < filters; f += HT_LANES) {
        ht_transform_output(p, patch, filter + f, products + i * p->filter_block + f,
                            product_stride, epilogue, epilogue_args);
      }
    }
  }
}

HT_TARGET_END

#endif
