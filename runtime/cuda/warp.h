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

/* Shared memory that all calls have in common, so each ends with a barrier. */
template <int count, typename T>
HT_DEVICE T* ht_exchange() {
  __shared__ T places[count];
  return places;
}

/* The same for all `size` threads of a block of several warps. */
template <int size, typename T, typename Combine>
HT_DEVICE T ht_block_reduce(T value, Combine combine) {
  constexpr int warps = size / ht_warp_size;
  T* of_warps = ht_exchange<warps, T>();
  value = ht_warp_reduce<ht_warp_size>(value, combine);
  if (threadIdx.x % ht_warp_size == 0) of_warps[threadIdx.x / ht_warp_size] = value;
  __syncthreads();
  value = of_warps[threadIdx.x % warps];
  __syncthreads();
  return ht_warp_reduce<warps>(value, combine);
}

/* The same for a block of `spacing` teams, at most 32, in which neighbours are of different teams.
 * That lets a warp read along a row of memory while its teams reduce the columns. */
template <int size, int spacing, typename T, typename Combine>
HT_DEVICE T ht_spaced_reduce(T value, Combine combine) {
  constexpr int warps = size * spacing / ht_warp_size;
  T* of_warps = ht_exchange<warps * spacing, T>() + threadIdx.x % spacing;
#pragma unroll
  for (int distance = ht_warp_size / 2; distance >= spacing; distance /= 2) {
    value = combine(value, ht_shuffle_xor(value, distance));
  }
  if (threadIdx.x % ht_warp_size < spacing) of_warps[threadIdx.x / ht_warp_size * spacing] = value;
  __syncthreads();
  value = of_warps[0];
#pragma unroll
  for (int warp = 1; warp < warps; ++warp) value = combine(value, of_warps[warp * spacing]);
  __syncthreads();
  return value;
}

/* Combines the values of the lanes up to and including this one. */
template <int width, typename T, typename Combine>
HT_DEVICE T ht_warp_prefix(T value, Combine combine) {
  const int lane = threadIdx.x % width;
#pragma unroll
  for (int distance = 1; distance < width; distance *= 2) {
    const T before = ht_shuffle_up<width>(value, distance);
    if (lane >= distance) value = combine(before, value);
  }
  return value;
}

/* One turn of a long scan. Each thread has its own copy of `total`, which carries on to the next.
 */
template <int width, typename T, typename Combine>
HT_DEVICE T ht_warp_scan(T* total, T value, Combine combine) {
  value = combine(*total, ht_warp_prefix<width>(value, combine));
  *total = ht_shuffle_from<width>(value, width - 1);
  return value;
}

template <int size, typename T, typename Combine>
HT_DEVICE T ht_block_scan(T* total, T value, Combine combine) {
  constexpr int warps = size / ht_warp_size;
  T* of_warps = ht_exchange<warps, T>();
  const int own_warp = threadIdx.x / ht_warp_size;
  value = ht_warp_prefix<ht_warp_size>(value, combine);
  if (threadIdx.x % ht_warp_size == ht_warp_size - 1) of_warps[own_warp] = value;
  __syncthreads();
  const T of_warp = of_warps[threadIdx.x % warps];
  __syncthreads();
  const T through = combine(*total, ht_warp_prefix<warps>(of_warp, combine));
  const T before = ht_shuffle_from<warps>(through, own_warp == 0 ? 0 : own_warp - 1);
  value = combine(own_warp == 0 ? *total : before, value);
  *total = ht_shuffle_from<warps>(through, warps - 1);
  return value;
}

/* The first `count` threads of a block combine their values into their places, as if one after the
 * other. Of those that have the same place, the first does it for all. */
template <int size, typename T, typename Combine>
HT_DEVICE void ht_store_in_order(T* place, T value, ht_index count, Combine combine) {
  T** places = ht_exchange<size, T*>();
  T* values = ht_exchange<size, T>();
  const int thread = threadIdx.x, end = (int)count;
  places[thread] = place;
  values[thread] = value;
  __syncthreads();
  bool is_first = thread < end;
  for (int other = 0; other < thread && other < end; ++other) is_first &= places[other] != place;
  if (is_first) {
    T total = combine(*place, value);
    for (int other = thread + 1; other < end; ++other) {
      if (places[other] == place) total = combine(total, values[other]);
    }
    *place = total;
  }
  __syncthreads();
}

#endif
