/* The Sort primitive, by a block of `size` threads for each row. */
#ifndef HT_CUDA_SORT_H
#define HT_CUDA_SORT_H

#include "cuda/warp.h"

/* Positions break ties, so the result is that of a stable sort. */
HT_DEVICE bool ht_sorts_before(int64_t key_a, int64_t a, int64_t key_b, int64_t b) {
  return key_a < key_b || (key_a == key_b && a < b);
}

template <typename T>
HT_DEVICE void ht_swap(T* a, T* b) {
  const T first = *a;
  *a = *b;
  *b = first;
}

/* A bitonic network, in the form in which every pair is put in rising order. So `count` need not be
 * a power of two: what lies beyond it would never move. Each round ends with a barrier. */
template <int size, typename Index, typename Order>
HT_DEVICE void ht_sorting_network(Index count, Order order) {
  for (Index run = 1; run < count; run *= 2) {
    for (Index distance = run; distance > 0; distance /= 2) {
      /* Two runs begin to merge from their far ends. */
      const Index flip = distance == run ? 2 * run - 1 : distance;
      for (Index pair = threadIdx.x;; pair += size) {
        const Index low = 2 * pair - (pair & (distance - 1)), high = low ^ flip;
        if (low >= count) break;
        if (high < count) order(low, high);
      }
      __syncthreads();
    }
  }
}

template <int size>
HT_DEVICE void ht_sort_in_place(const int64_t* keys, ht_index key_stride, int64_t* positions,
                                ht_index stride, ht_index count) {
  for (ht_index i = threadIdx.x; i < count; i += size) positions[i * stride] = i;
  __syncthreads();
  ht_sorting_network<size>(count, [=](ht_index low, ht_index high) {
    int64_t *a = &positions[low * stride], *b = &positions[high * stride];
    if (ht_sorts_before(keys[*b * key_stride], *b, keys[*a * key_stride], *a)) ht_swap(a, b);
  });
}

/* Writes at least the first `wanted` positions. Shared memory holds the best so far, and collects
 * those that might join them until it is full. */
template <int size>
HT_DEVICE void ht_sort_first(const int64_t* keys, ht_index key_stride, int64_t* positions,
                             ht_index stride, ht_index count, ht_index wanted) {
  constexpr int room = 4 * size;
  __shared__ int64_t held_keys[room];
  __shared__ int64_t held_positions[room];
  if (wanted <= 0) return;
  if (count > room && wanted > room - size)
    return ht_sort_in_place<size>(keys, key_stride, positions, stride, count);

  int held = 0;
  bool has_bound = false;
  int64_t bound = 0;
  for (ht_index first = 0; first < count; first += size) {
    const ht_index i = first + threadIdx.x;
    const int64_t key = i < count ? keys[i * key_stride] : 0;
    const bool joins = i < count && (!has_bound || key < bound);
    const int place =
        ht_block_scan<size>(&held, (int)joins, [](int a, int b) { return a + b; }) - 1;
    if (joins) {
      held_keys[place] = key;
      held_positions[place] = i;
    }
    const ht_index next = ht_min(count - first - size, size);
    if (next > 0 && held + next <= room) continue;

    __syncthreads();
    ht_sorting_network<size>(held, [&](int low, int high) {
      if (ht_sorts_before(held_keys[high], held_positions[high], held_keys[low],
                          held_positions[low])) {
        ht_swap(&held_keys[low], &held_keys[high]);
        ht_swap(&held_positions[low], &held_positions[high]);
      }
    });
    held = (int)wanted;
    has_bound = true;
    bound = held_keys[held - 1];
  }
  for (int i = threadIdx.x; i < held; i += size) positions[i * stride] = held_positions[i];
}

template <int size>
HT_DEVICE void ht_sort(const int64_t* keys, ht_index key_stride, int64_t* positions,
                       ht_index stride, ht_index count) {
  ht_sort_first<size>(keys, key_stride, positions, stride, count, count);
}

#endif
