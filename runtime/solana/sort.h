/* The Sort primitive, as Batcher's merge exchange: a network, so the keys decide no loop. */
#ifndef HT_SOLANA_SORT_H
#define HT_SOLANA_SORT_H

#include "base.h"

/* Positions break ties, so the result is that of a stable sort. */
HT_INLINE void ht_order_pair(const int64_t* keys, ht_index key_stride, int64_t* first,
                             int64_t* second) {
  const int64_t a = *first, b = *second;
  const int64_t key_a = keys[a * key_stride], key_b = keys[b * key_stride];
  if (key_b < key_a || (key_b == key_a && b < a)) {
    *first = b;
    *second = a;
  }
}

HT_SHARED void ht_sort(const int64_t* keys, ht_index key_stride, int64_t* positions,
                       ht_index stride, ht_index count) {
  ht_index top = 1;
  while (2 * top < count) top *= 2;
  for (ht_index i = 0; i < count; ++i) positions[i * stride] = i;
  for (ht_index bit = top; bit > 0; bit >>= 1) {
    ht_index distance = bit, wanted = 0;
    for (ht_index reach = top; reach >= bit; distance = reach - bit, wanted = bit, reach >>= 1) {
      for (ht_index i = 0; i + distance < count; ++i) {
        if ((i & bit) != wanted) continue;
        ht_order_pair(keys, key_stride, &positions[i * stride],
                      &positions[(i + distance) * stride]);
      }
    }
  }
}

/* The network cannot stop early. */
HT_INLINE void ht_sort_first(const int64_t* keys, ht_index key_stride, int64_t* positions,
                             ht_index stride, ht_index count, ht_index wanted) {
  (void)wanted;
  ht_sort(keys, key_stride, positions, stride, count);
}

#endif
