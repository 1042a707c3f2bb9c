/* What the threads of a team do together. A team is `size` neighbouring threads, which is a power
 * of two: a part of a warp, a warp, or the whole block.
 *
 * Every thread of the warp must make each call, and every thread of the block if the team is larger
 * than a warp. The order of combining is fixed, so results are the same in every run. */
#ifndef HT_CUDA_WARP_H
#define HT_CUDA_WARP_H

#include "cuda/base.h"

#define HT_ALL_LANES 0xffffffffu

/* CUDA shuffles nothing narrower than an int, which a unary plus makes of such a number. */

template <typename T>
HT_DEVICE T ht_shuffle_xor(T value, int distance) {
  return (T)__shfl_xor_sync(HT_ALL_LANES, +value, distance);
}

template <int width, typename T>
HT_DEVICE T ht_shuffle_up(T value, int distance) {
  return (T)__shfl_up_sync(HT_ALL_LANES, +value, distance, width);
}

template <int width, typename T>
HT_DEVICE T ht_shuffle_from(T value, int lane) {
  return (T)__shfl_sync(HT_ALL_LANES, +value, lane, width);
}

/* Gives each of `width` neighbouring lanes the combination of all their values. */
template <int width, typename T, typename Combine>
HT_DEVICE T ht_warp_reduce(T value, Combine combine) {
#pragma unroll
  for (int distance = width / 2; distance > 0; distance /= 2) {
    value = combine(value, ht_shuffle_xor(value, distance));
  }
  return value;
}

template <int width = ht_warp_size>
HT_DEVICE float ht_warp_sum(float value) {
  return ht_warp_reduce<width>(value, [](float a, float b) { return a + b; });
}

/* NaN if any value is. */
template <int width = ht_warp_size>
HT_DEVICE float ht_warp_max(float value) {
  return ht_warp_reduce<width>(value, [](float a, float b) { return ht_max_f32(a, b); });
}

/* The same for all `size` threads of a block of several warps. */
template <int size, typename T, typename Combine>
HT_DEVICE T ht_block_reduce(T value, Combine combine) {
  enum { warps = size / ht_warp_size };
  __shared__ T of_warps[warps];
  value = ht_warp_reduce<ht_warp_size>(value, combine);
  if (threadIdx.x % ht_warp_size == 0) of_warps[threadIdx.x / ht_warp_size] = value;
  __syncthreads();
  value = of_warps[threadIdx.x % warps];
  __syncthreads(); /* The next call writes there again. */
  return ht_warp_reduce<warps>(value, combine);
}

#endif
