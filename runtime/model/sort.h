/* The Sort primitive: a heap sort of positions, which needs no memory beside them. */
#ifndef HT_MODEL_SORT_H
#define HT_MODEL_SORT_H

#include "base.h"

typedef struct {
  const int64_t* keys;
  ht_index key_stride;
  int64_t* positions;
  ht_index stride;
} ht_sorting;

/* Positions break ties, so the result is that of a stable sort. */
HT_INLINE int ht_sorts_before(const ht_sorting* s, int64_t a, int64_t b) {
  const int64_t key_a = s->keys[a * s->key_stride], key_b = s->keys[b * s->key_stride];
  return key_a < key_b || (key_a == key_b && a < b);
}

/* Puts `position` at `hole` or below, in a heap of `count` whose top sorts last. */
HT_FUNCTION void ht_sift_down(const ht_sorting* s, ht_index hole, int64_t position,
                              ht_index count) {
  for (ht_index child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
    const int64_t* children = s->positions + child * s->stride;
    if (child + 1 < count && ht_sorts_before(s, children[0], children[s->stride])) ++child;
    if (!ht_sorts_before(s, position, s->positions[child * s->stride])) break;
    s->positions[hole * s->stride] = s->positions[child * s->stride];
    hole = child;
  }
  s->positions[hole * s->stride] = position;
}

/* Writes only the first `wanted` positions. The heap holds the best so far. */
HT_FUNCTION void ht_sort_first(const int64_t* keys, ht_index key_stride, int64_t* positions,
                               ht_index stride, ht_index count, ht_index wanted) {
  const ht_sorting s = {keys, key_stride, positions, stride};
  if (wanted <= 0) return;
  for (ht_index i = wanted - 1; i >= 0; --i) ht_sift_down(&s, i, i, wanted);
  int64_t worst = keys[positions[0] * key_stride];
  for (ht_index i = wanted; i < count; ++i) {
    if (keys[i * key_stride] >= worst) continue;
    ht_sift_down(&s, 0, i, wanted);
    worst = keys[positions[0] * key_stride];
  }
  for (ht_index last = wanted - 1; last > 0; --last) {
    const int64_t displaced = positions[last * stride];
    positions[last * stride] = positions[0];
    ht_sift_down(&s, 0, displaced, last);
  }
}

HT_FUNCTION void ht_sort(const int64_t* keys, ht_index key_stride, int64_t* positions,
                         ht_index stride, ht_index count) {
  ht_sort_first(keys, key_stride, positions, stride, count, count);
}

#endif
