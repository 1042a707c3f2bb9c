/* A convolution whose every filter reads one channel. Neighbouring threads take neighbouring
 * filters, so all loads coalesce, and each takes a few pixels of a row, whose windows overlap. */
#ifndef HT_CUDA_KERNELS_CONV_DEPTHWISE_H
#define HT_CUDA_KERNELS_CONV_DEPTHWISE_H

#include "cuda/base.h"

struct ht_depthwise_axis {
  ht_index extent, pitch; /* Of the input. */
  ht_index places, padding;
};

template <typename T>
struct ht_conv_depthwise_problem {
  const T* input;
  const T* weights; /* [window's rows, window's columns, filters] */
  ht_index images, image_stride, channel_stride;
  ht_index filters, filters_per_channel;
  ht_depthwise_axis vertical, horizontal;
};

template <int size_, int stride_, int dilation_>
struct ht_depthwise_window {
  static constexpr int size = size_, stride = stride_, dilation = dilation_;
};

template <typename Vertical, typename Horizontal, int pixels, typename T, typename Epilogue>
HT_DEVICE void ht_conv_depthwise(const ht_conv_depthwise_problem<T>& p, ht_index block,
                                 Epilogue epilogue) {
  enum {
    span = (pixels - 1) * Horizontal::stride + (Horizontal::size - 1) * Horizontal::dilation + 1
  };
  const ht_index thread = block * blockDim.x + threadIdx.x;
  const ht_index strips = ht_ceil_div(p.horizontal.places, pixels);
  const ht_index filter = thread % p.filters, strip = thread / p.filters;
  const ht_index x = strip % strips * pixels, line = strip / strips;
  const ht_index y = line % p.vertical.places, image = line / p.vertical.places;
  if (image >= p.images) return;

  const ht_index plane = image * p.image_stride + filter / p.filters_per_channel * p.channel_stride;
  const ht_index top = y * Vertical::stride - p.vertical.padding;
  const ht_index left = x * Horizontal::stride - p.horizontal.padding;
  float sums[pixels] = {};
#pragma unroll
  for (int i = 0; i < Vertical::size; ++i) {
    const ht_index row = top + i * Vertical::dilation;
    float cells[span];
#pragma unroll
    for (int j = 0; j < span; ++j) {
      const ht_index column = left + j;
      const bool exists =
          row >= 0 && row < p.vertical.extent && column >= 0 && column < p.horizontal.extent;
      const ht_index at = plane + row * p.vertical.pitch + column * p.horizontal.pitch;
      cells[j] = exists ? ht_widen(p.input[at]) : 0;
    }
#pragma unroll
    for (int j = 0; j < Horizontal::size; ++j) {
      const float weight = ht_widen(p.weights[(i * Horizontal::size + j) * p.filters + filter]);
#pragma unroll
      for (int pixel = 0; pixel < pixels; ++pixel) {
        const float cell = cells[pixel * Horizontal::stride + j * Horizontal::dilation];
        sums[pixel] = fmaf(cell, weight, sums[pixel]);
      }
    }
  }

#pragma unroll
  for (int pixel = 0; pixel < pixels; ++pixel) {
    if (x + pixel < p.horizontal.places)
      epilogue(line * p.horizontal.places + x + pixel, filter, sums[pixel]);
  }
}

#endif
