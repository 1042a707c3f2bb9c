/* 8-bit convolution with one filter for each channel. Channels are adjacent in the input, and
 * weights are [window row][window column][channel]. The epilogue's value holds the bits of the
 * sums.
 *
 * A tile of work is a run of neighbouring pixels in one output row. Vectors multiply floats faster
 * than integers, and the window is small enough for those to stay exact. */
#ifndef HT_KERNELS_CONV_INTEGER_DEPTHWISE_H
#define HT_KERNELS_CONV_INTEGER_DEPTHWISE_H

#include "integer_vector.h"
#include "kernels/blocks.h"
#include "kernels/epilogue.h"

#define HT_MAX_INTEGER_RUN 8
#define HT_MAX_INTEGER_SLIDE 7

HT_TARGET_BEGIN

typedef struct {
  const void *a, *b;
  ht_index a_is_signed, b_is_signed;
  ht_index height, width, out_height, out_width, channels;
  ht_index image_stride, line_stride, pixel_stride;
  ht_index size_y, stride_y, dilation_y, padding_y;
  ht_index size_x, stride_x, dilation_x, padding_x;
  ht_index run; /* Pixels in a tile. */
  /* Whether windows are small and undilated, so that each input is loaded once. */
  ht_index sliding;
} ht_conv_integer_depthwise_problem;

#if HT_LANES == 1

typedef int32_t ht_whole;

HT_INLINE ht_whole ht_load_whole(const void* bytes, ht_index at, ht_index count,
                                 ht_index is_signed) {
  (void)count;
  return ht_byte_at(bytes, at, is_signed);
}
HT_INLINE ht_whole ht_add_product(ht_whole sum, ht_whole a, ht_whole b) { return sum + a * b; }
HT_INLINE ht_vec ht_bits_of_whole(ht_whole sum) { return (ht_vec)ht_isplat(sum); }

#else

typedef ht_vec ht_whole;

HT_INLINE ht_whole ht_load_whole(const void* bytes, ht_index at, ht_index count,
                                 ht_index is_signed) {
  return ht_vfrom_integers(is_signed ? ht_iload_i8((const int8_t*)bytes + at, count)
                                     : ht_iload_u8((const uint8_t*)bytes + at, count));
}
HT_INLINE ht_whole ht_add_product(ht_whole sum, ht_whole a, ht_whole b) {
  return ht_vaccumulate(sum, a, b);
}
HT_INLINE ht_vec ht_bits_of_whole(ht_whole sum) {
  return (ht_vec) __builtin_convertvector(sum, ht_ivec);
}

#endif

/* One row of the windows of a run, in one vector of channels. */
typedef struct {
  ht_index start; /* Of the first cell, which may lie in the padding. */
  ht_index left;  /* That cell's column. */
  ht_index first_weight, count;
} ht_integer_taps;

/* With constant sizes, this leaves a test only for the cells that are padding in some run. */
HT_INLINE int ht_tap_is_inside(const ht_conv_integer_depthwise_problem* p, ht_integer_taps taps,
                               ht_index x) {
  const ht_index last_left = (p->out_width - 1) / p->run * p->run * p->stride_x - p->padding_x;
  return (x >= p->padding_x && last_left + x < p->width) ||
         __builtin_expect(ht_within(taps.left + x, p->width), 1);
}

HT_INLINE ht_whole ht_tap_input(const ht_conv_integer_depthwise_problem* p, ht_integer_taps taps,
                                ht_index x) {
  return ht_load_whole(p->a, taps.start + x * p->pixel_stride, taps.count, p->a_is_signed);
}

HT_INLINE ht_whole ht_tap_weight(const ht_conv_integer_depthwise_problem* p, ht_integer_taps taps,
                                 ht_index j) {
  return ht_load_whole(p->b, taps.first_weight + j * p->channels, taps.count, p->b_is_signed);
}

HT_INLINE void ht_slide_bytes(const ht_conv_integer_depthwise_problem* p, ht_whole* sums,
                              ht_integer_taps taps) {
  ht_whole weights[HT_MAX_INTEGER_SLIDE];
  HT_UNROLL
  for (ht_index j = 0; j < p->size_x; ++j) weights[j] = ht_tap_weight(p, taps, j);
  HT_UNROLL
  for (ht_index x = 0; x < (p->run - 1) * p->stride_x + p->size_x; ++x) {
    if (ht_tap_is_inside(p, taps, x)) {
      const ht_whole value = ht_tap_input(p, taps, x);
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) {
        const ht_index j = x - i * p->stride_x;
        if (ht_within(j, p->size_x)) sums[i] = ht_add_product(sums[i], value, weights[j]);
      }
    }
  }
}

HT_INLINE void ht_step_bytes(const ht_conv_integer_depthwise_problem* p, ht_whole* sums,
                             ht_integer_taps taps) {
  HT_NO_UNROLL
  for (ht_index j = 0; j < p->size_x; ++j) {
    const ht_whole weight = ht_tap_weight(p, taps, j);
    HT_UNROLL
    for (ht_index i = 0; i < p->run; ++i) {
      const ht_index x = i * p->stride_x + j * p->dilation_x;
      if (ht_within(taps.left + x, p->width))
        sums[i] = ht_add_product(sums[i], ht_tap_input(p, taps, x), weight);
    }
  }
}

HT_INLINE void ht_conv_integer_depthwise(const ht_conv_integer_depthwise_problem* p, ht_index begin,
                                         ht_index end, void* scratch, ht_epilogue epilogue,
                                         const void* epilogue_args) {
  const ht_index runs = ht_ceil_div(p->out_width, p->run);
  (void)scratch;
  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index line = tile / runs, out_x = tile % runs * p->run;
    const ht_index pixels = ht_block_size(out_x, p->run, p->out_width);
    const ht_index top = line % p->out_height * p->stride_y - p->padding_y;
    const ht_index left = out_x * p->stride_x - p->padding_x;
    const ht_index corner =
        line / p->out_height * p->image_stride + top * p->line_stride + left * p->pixel_stride;
    /* The rows of the window that are inside the input. */
    const ht_index first = ht_ceil_div(ht_max(-top, 0), p->dilation_y);
    const ht_index stop = ht_min(p->size_y, ht_ceil_div(ht_max(p->height - top, 0), p->dilation_y));
    HT_NO_UNROLL
    for (ht_index c = 0; c < p->channels; c += HT_LANES) {
      const ht_index count = ht_block_size(c, HT_LANES, p->channels);
      ht_whole sums[HT_MAX_INTEGER_RUN];
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) sums[i] = (ht_whole){0};
      HT_NO_UNROLL
      for (ht_index y = first; y < stop; ++y) {
        const ht_integer_taps taps = {corner + y * p->dilation_y * p->line_stride + c, left,
                                      y * p->size_x * p->channels + c, count};
        if (p->sliding) {
          ht_slide_bytes(p, sums, taps);
        } else {
          ht_step_bytes(p, sums, taps);
        }
      }
      HT_UNROLL
      for (ht_index i = 0; i < p->run; ++i) {
        if (i < pixels) {
          epilogue(epilogue_args, line * p->out_width + out_x + i, c, count,
                   ht_bits_of_whole(sums[i]));
        }
      }
    }
  }
}

HT_TARGET_END

#endif
