/* Convolution with fewer multiplications, by Winograd's method.
 *
 * The output is cut into patches. The inputs under a patch are transformed into as many points, as
 * the weights were when they were packed. At each point the convolution is then a plain matrix
 * product of patches by channels by filters, and a second transform turns the points into pixels.
 *
 * A stride of 2 parts the inputs and the taps of an axis into two phases, the even and the odd.
 * Each phase is a convolution of stride 1 with half the taps, so phases are just more channels.
 *
 * Weights are [block of filters][point][panel][phase][channel][HT_PANEL], the order in which they
 * are read. A tile of work is a block of patches by a block of filters. */
#ifndef HT_KERNELS_CONV_WINOGRAD_H
#define HT_KERNELS_CONV_WINOGRAD_H

#include "kernels/product.h"
#include "kernels/winograd_patches.h"
#include "kernels/winograd_transforms.h"

/* So few channels, as images have, would not fill vectors, and may lie in planes. */
#define HT_WINOGRAD_FEW_CHANNELS 4

HT_TARGET_BEGIN

typedef const float* ht_patch_pixels[HT_WINOGRAD_MAX_SPAN][HT_WINOGRAD_MAX_SPAN];

/* Writes `channels` values at each point, and up to a vector more. */
HT_INLINE void ht_pixels_to_points(const ht_conv_winograd_problem* p, ht_patch_pixels pixels,
                                   ht_index channels, float* points, ht_index point_stride) {
  HT_NO_UNROLL
  for (ht_index c = 0; c < channels; c += HT_LANES) {
    const ht_index count = ht_block_size(c, HT_LANES, channels);
    ht_vec halfway[HT_WINOGRAD_MAX_SPAN][HT_WINOGRAD_MAX_SPAN];
    ht_vec in[HT_WINOGRAD_MAX_SPAN], out[HT_WINOGRAD_MAX_SPAN];
    HT_NO_UNROLL
    for (ht_index i = 0; i < p->span_y; ++i) {
      HT_UNROLL
      for (ht_index j = 0; j < p->span_x; ++j) in[j] = ht_vload_n(pixels[i][j] + c, count);
      ht_inputs_to_points(p->span_x, in, halfway[i]);
    }
    HT_NO_UNROLL
    for (ht_index j = 0; j < p->span_x; ++j) {
      HT_UNROLL
      for (ht_index i = 0; i < p->span_y; ++i) in[i] = halfway[i][j];
      ht_inputs_to_points(p->span_y, in, out);
      HT_UNROLL
      for (ht_index i = 0; i < p->span_y; ++i) {
        ht_vstore(points + (i * p->span_x + j) * point_stride + c, out[i]);
      }
    }
  }
}

/* Reads the pixels where they are. `zeros` stands in for those of the padding. */
HT_INLINE void ht_transform_input(const ht_conv_winograd_problem* p, ht_patch patch,
                                  const float* zeros, float* points, ht_index point_stride) {
  HT_NO_UNROLL
  for (ht_index phase = 0; phase < p->stride_y * p->stride_x; ++phase) {
    const ht_patch first = ht_find_phase(p, patch, phase);
    ht_patch_pixels pixels;
    HT_NO_UNROLL
    for (ht_index i = 0; i < p->span_y; ++i) {
      HT_UNROLL
      for (ht_index j = 0; j < p->span_x; ++j) {
        const ht_index y = first.y + i * p->stride_y, x = first.x + j * p->stride_x;
        const ht_index at = first.image * p->image_stride + y * p->row_stride + x * p->pixel_stride;
        pixels[i][j] = ht_within(y, p->height) && ht_within(x, p->width) ? p->input + at : zeros;
      }
    }
    ht_pixels_to_points(p, pixels, p->channels, points + phase * p->channels, point_stride);
  }
}

/* First copies all phases of each pixel side by side, into a panel's width of `gathered`. */
HT_INLINE void ht_transform_narrow_input(const ht_conv_winograd_problem* p, ht_patch patch,
                                         float* gathered, float* points, ht_index point_stride) {
  const ht_index phases = p->stride_y * p->stride_x;
  ht_patch_pixels pixels;
  HT_NO_UNROLL
  for (ht_index phase = 0; phase < phases; ++phase) {
    const ht_patch first = ht_find_phase(p, patch, phase);
    HT_NO_UNROLL
    for (ht_index i = 0; i < p->span_y; ++i) {
      HT_UNROLL
      for (ht_index j = 0; j < p->span_x; ++j) {
        const ht_index y = first.y + i * p->stride_y, x = first.x + j * p->stride_x;
        const ht_index at = first.image * p->image_stride + y * p->row_stride + x * p->pixel_stride;
        const int inside = ht_within(y, p->height) && ht_within(x, p->width);
        float* to = gathered + (i * p->span_x + j) * HT_PANEL + phase * p->channels;
        HT_UNROLL
        for (ht_index c = 0; c < ht_min(p->channels, HT_WINOGRAD_FEW_CHANNELS); ++c) {
          to[c] = inside ? p->input[at + c * p->channel_stride] : 0;
        }
      }
    }
  }
  for (ht_index i = 0; i < p->span_y * p->span_x; ++i) {
    pixels[i / p->span_x][i % p->span_x] = gathered + i * HT_PANEL;
  }
  ht_pixels_to_points(p, pixels, ht_round_up(phases * p->channels, HT_LANES), points, point_stride);
}

/* Finishes one vector of filters of one patch. */
HT_INLINE void ht_transform_output(const ht_conv_winograd_problem* p, ht_patch patch,
                                   ht_index filter, const float* points, ht_index point_stride,
                                   ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index count = ht_block_size(filter, HT_LANES, p->filters);
  const ht_index rows = ht_block_size(patch.y, ht_side_y(p), p->out_height);
  const ht_index columns = ht_block_size(patch.x, ht_side_x(p), p->out_width);
  const ht_index corner = (patch.image * p->out_height + patch.y) * p->out_width + patch.x;
  ht_vec halfway[HT_WINOGRAD_MAX_SPAN][HT_WINOGRAD_MAX_SPAN];
  ht_vec in[HT_WINOGRAD_MAX_SPAN], out[HT_WINOGRAD_MAX_SPAN];
  HT_NO_UNROLL
  for (ht_index j = 0; j < p->span_x; ++j) {
    HT_UNROLL
    for (ht_index i = 0; i < p->span_y; ++i) {
      in[i] = ht_vload(points + (i * p->span_x + j) * point_stride);
    }
    ht_points_to_outputs(p->span_y, ht_side_y(p), in, halfway[j]);
  }
  HT_NO_UNROLL
  for (ht_index i = 0; i < rows; ++i) {
    HT_UNROLL
    for (ht_index j = 0; j < p->span_x; ++j) in[j] = halfway[j][i];
    ht_points_to_outputs(p->span_x, ht_side_x(p), in, out);
    HT_UNROLL
    for (ht_index j = 0; j < ht_side_x(p); ++j) {
      if (j < columns)
        epilogue(epilogue_args, corner + i * p->out_width + j, filter, count, out[j]);
    }
  }
}

/* Points lie an extra cache line apart, or they would all compete for one set of the cache. */
HT_INLINE ht_index ht_point_stride(const ht_conv_winograd_problem* p, ht_index patch_stride) {
  return p->patch_block * patch_stride + HT_PANEL;
}

/* `filters` is a multiple of a panel's width. */
HT_INLINE void ht_multiply_points(const ht_conv_winograd_problem* p, ht_range block,
                                  const float* inputs, const float* weights, ht_index filters,
                                  float* products) {
  HT_NO_UNROLL
  for (ht_index point = 0; point < p->span_y * p->span_x; ++point) {
    const ht_range depth = ht_depth_at(p, point), patches = ht_patches_at(p, point, block);
    if (patches.count > 0) {
      const ht_stash stash = {products, p->filter_block};
      const ht_outlet outlet = {&stash, patches.first, 1};
      ht_product product = {
          .a = {inputs + patches.first * p->patch_stride + depth.first, p->patch_stride, 1},
          .b = {weights, HT_PANEL, depth.count * HT_PANEL, 0, filters, filters},
          .rows = patches.count,
          .depth = depth.count,
          .tile = {p->tile_rows, p->tile_vectors},
      };
      if (p->prefetch) {
        product.prefetcher =
            ht_prefetch_weights(&product.b, product.rows, product.depth, product.tile);
      }
      ht_multiply(&product, ht_to_stash, outlet);
    }
    inputs += ht_point_stride(p, p->patch_stride);
    weights += filters * depth.count;
    products += ht_point_stride(p, p->filter_block);
  }
}

/* Scratch holds a pixel of zeros or else the gathered pixels, the inputs at each point and the
 * products at each point. */
HT_INLINE void ht_conv_winograd(const ht_conv_winograd_problem* p, ht_index begin, ht_index end,
                                void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  const int gathers = p->channels <= HT_WINOGRAD_FEW_CHANNELS;
  const ht_index points = p->span_y * p->span_x, patches = ht_count_patches(p, ht_all_patches(p));
  const ht_index filter_blocks = ht_ceil_div(p->filters, p->filter_block);
  const ht_index filter_floats = (p->span_y * p->stride_y - p->size_y % p->stride_y) *
                                 (p->span_x * p->stride_x - p->size_x % p->stride_x) * p->channels;
  const ht_index input_stride = ht_point_stride(p, p->patch_stride);
  const ht_index staged_floats = gathers ? points * HT_PANEL : p->patch_stride;
  float* const staged = (float*)scratch;
  float* const inputs = staged + staged_floats;
  float* const products = inputs + points * input_stride;
  HT_NO_UNROLL
  for (ht_index c = 0; c < staged_floats; c += HT_LANES) ht_vstore(staged + c, ht_vsplat(0));

  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index first = tile / filter_blocks * p->patch_block;
    const ht_range block = {first, ht_block_size(first, p->patch_block, patches)};
    const ht_index filter = tile % filter_blocks * p->filter_block;
    const ht_index filters = ht_block_size(filter, p->filter_block, p->filters);
    HT_NO_UNROLL
    for (ht_index i = 0; (tile == begin || filter == 0) && i < block.count; ++i) {
      const ht_patch patch = ht_find_patch(p, first + i);
      if (gathers) {
        ht_transform_narrow_input(p, patch, staged, inputs + i * p->patch_stride, input_stride);
      } else {
        ht_transform_input(p, patch, staged, inputs + i * p->patch_stride, input_stride);
      }
    }
    ht_multiply_points(p, block, inputs, p->weights + filter * filter_floats,
                       ht_round_up(filters, HT_PANEL), products);
    HT_NO_UNROLL
    for (ht_index i = 0; i < block.count; ++i) {
      const ht_patch patch = ht_find_patch(p, first + i);
      HT_NO_UNROLL
      for (ht_index f = 0; f < filters; f += HT_LANES) {
        ht_transform_output(p, patch, filter + f, products + i * p->filter_block + f,
                            ht_point_stride(p, p->filter_block), epilogue, epilogue_args);
      }
    }
  }
}

HT_TARGET_END

#endif
