/* One row times packed weights. Each weight is used once, so all that counts is to keep memory
 * busy: the columns are cut into a few long stretches, which are read side by side. */
#ifndef HT_KERNELS_MATVEC_H
#define HT_KERNELS_MATVEC_H

#include "kernels/product.h"
#include "kernels/weight_words.h"

#define HT_STREAMS (HT_LANES >= 8 ? 4 : HT_LANES >= 4 ? 2 : 1)

/* How far ahead of each stream to fetch, in bytes. */
#define HT_STREAM_LEAD 768

HT_TARGET_BEGIN

/* A row of A. */
typedef struct {
  const float* data;
  ht_index stride;
} ht_row;

/* The panel that each stream is at. */
typedef struct {
  ht_index panel[HT_STREAMS];
  const float* words[HT_STREAMS];
} ht_streams;

/* Adds the first `steps` of the words at step `k`, in the block at step `first`. */
HT_INLINE void ht_matvec_word(ht_vec* sums, ht_row a, const ht_weights* w, const ht_streams* at,
                              ht_index first, ht_index k, ht_index steps) {
  const ht_index word = (ht_index)((size_t)k / (size_t)ht_word_steps(w)) * HT_PANEL;
  HT_UNROLL
  for (ht_index s = 0; s < HT_STREAMS; ++s) {
    const float* line = at->words[s] + word;
    const ht_index parameters = ht_block_at(w, at->panel[s], first);
    __builtin_prefetch((const void*)((uintptr_t)line + HT_STREAM_LEAD));
    HT_UNROLL
    for (ht_index v = 0; v < HT_PANEL_VECTORS; ++v) {
      const ht_vec words = ht_vload(line + v * HT_LANES);
      ht_vec* sum = &sums[s * HT_PANEL_VECTORS + v];
      HT_UNROLL
      for (ht_index step = 0; step < HT_MAX_WORD_STEPS; ++step) {
        if (step >= steps) continue;
        *sum = ht_vaccumulate(*sum, ht_vsplat(a.data[(k + step) * a.stride]),
                              ht_widen(w, words, step, parameters + v * HT_LANES));
      }
    }
  }
}

/* Adds the block at step `first` to the totals. Its scale is applied once, to its sums. */
HT_INLINE void ht_matvec_block(ht_vec* totals, ht_row a, const ht_weights* w, const ht_streams* at,
                               ht_index first) {
  const ht_index steps = ht_word_steps(w), rest = w->depth % steps;
  const ht_index end = first + ht_block_size(first, w->block, w->depth);
  ht_vec sums[HT_STREAMS * HT_PANEL_VECTORS];
  ht_index k = first;
  HT_UNROLL
  for (ht_index i = 0; i < HT_STREAMS * HT_PANEL_VECTORS; ++i) sums[i] = ht_vsplat(0);
  HT_NO_UNROLL
  for (; k + steps <= end; k += steps) ht_matvec_word(sums, a, w, at, first, k, steps);
  if (rest > 0 && k < end) ht_matvec_word(sums, a, w, at, first, k, rest);
  HT_UNROLL
  for (ht_index i = 0; i < HT_STREAMS * HT_PANEL_VECTORS; ++i) {
    const ht_index parameters =
        ht_block_at(w, at->panel[i / HT_PANEL_VECTORS], first) + i % HT_PANEL_VECTORS * HT_LANES;
    totals[i] = ht_has_scales(w) ? ht_vfma(sums[i], ht_scale(w, parameters), totals[i]) : sums[i];
  }
}

/* Computes the rows one by one, from column `begin`, which starts a panel, to `end`. Those after
 * the first find the weights in the cache. */
HT_INLINE void ht_matvec(ht_matrix a, ht_index rows, const ht_weights* w, ht_index begin,
                         ht_index end, ht_epilogue epilogue, const void* args) {
  const ht_index first = begin / HT_PANEL, last = (end - 1) / HT_PANEL;
  const ht_index turns = ht_ceil_div(last + 1 - first, HT_STREAMS);
  HT_NO_UNROLL
  for (ht_index turn = 0; turn < turns; ++turn) {
    ht_streams at;
    HT_UNROLL
    for (ht_index s = 0; s < HT_STREAMS; ++s) {
      at.panel[s] = ht_min(first + s * turns + turn, last);
      at.words[s] = w->words + at.panel[s] * ht_words_in_panel(w);
    }
    HT_NO_UNROLL
    for (ht_index r = 0; r < rows; ++r) {
      const ht_row row = {a.data + r * a.row_stride, a.column_stride};
      ht_vec totals[HT_STREAMS * HT_PANEL_VECTORS];
      HT_UNROLL
      for (ht_index i = 0; i < HT_STREAMS * HT_PANEL_VECTORS; ++i) totals[i] = ht_vsplat(0);
      HT_NO_UNROLL
      for (ht_index k = 0; k < w->depth; k += w->block) ht_matvec_block(totals, row, w, &at, k);
      HT_NO_UNROLL
      for (ht_index i = 0; i < HT_STREAMS * HT_PANEL_VECTORS; ++i) {
        const ht_index column = (first + i / HT_PANEL_VECTORS * turns + turn) * HT_PANEL +
                                i % HT_PANEL_VECTORS * HT_LANES;
        if (column >= end) continue;
        epilogue(args, r, column, ht_block_size(column, HT_LANES, w->columns), totals[i]);
      }
    }
  }
}

HT_TARGET_END

#endif
