/* Products of two matrices that are both computed during the run, as in attention. Each tile packs
 * its part of the second into the scratch, after the strip, and goes on as with constant weights.
 */
#ifndef HT_SOLANA_KERNELS_PACKING_H
#define HT_SOLANA_KERNELS_PACKING_H

#include "solana/kernels/packed.h"

/* Writes word `i` of each step of a panel, and its start: a pair, or a halfword if there is one
 * lane. The first `skipped` steps were the slice before's. */
HT_INLINE void ht_pack_word(const ht_packed_problem* p, const int16_t* low, const int16_t* high,
                            uint64_t skipped, uint8_t* panel, uint64_t i, uint64_t words,
                            int lanes) {
  const uint64_t bytes = lanes == 2 ? 8 : 2, stride = words * bytes, columns = p->columns;
  uint8_t* const first = panel + 8 * words + i * bytes;
  uint8_t *to = first, *const end = first + p->slice_channels * stride;
  uint64_t total = 0;
  HT_ROLLED
  for (; to != first + skipped * stride; to += stride) {
    if (lanes == 2) *(ht_loose_word*)to = 0;
    if (lanes == 1) *(uint16_t*)to = HT_EXCESS;
  }
  HT_ROLLED
  for (;; low += columns, high += columns) {
    const uint64_t word = (uint64_t)*low + (lanes == 2 ? (uint64_t)*high << 32 : 0);
    if (lanes == 2) *(ht_loose_word*)to = word;
    if (lanes == 1) *(uint16_t*)to = (uint16_t)(word + HT_EXCESS);
    total += word;
    to += stride;
    HT_PIN(to);
    if (to == end) break;
  }
  ((ht_loose_word*)panel)[i] = (lanes == 2 ? UINT64_C(1) << 31 : 0) - total * HT_EXCESS;
}

/* Makes the panels of the tile at hand, of which the widest have `widest` words. */
HT_INLINE void ht_pack_panels(ht_packed_job* job, uint64_t tile, uint64_t widest, int lanes) {
  const ht_packed_problem* p = job->problem;
  const uint64_t block = ht_take_index(&tile, p->blocks);
  const uint64_t slice = ht_take_index(&tile, p->slices);
  const uint64_t channel = slice * p->slice_channels,
                 skipped = channel - ht_first_channel(p, slice);
  const int16_t* from = (const int16_t*)job->weights + block * p->block_columns +
                        (tile % p->groups * p->channels + channel) * p->columns;
  const int16_t* const end = from + job->columns;
  uint8_t* panel = job->strip + job->strip_bytes;
  job->panel = panel;
  while (from != end) {
    const uint64_t whole_words = (uint64_t)(end - from) / (uint64_t)lanes;
    const uint64_t words = whole_words >= widest ? widest : whole_words >= 2 ? 2 : 1;
    HT_ROLLED
    for (uint64_t i = 0; i < words; ++i) {
      /* A lane without a column repeats the other. */
      const int16_t* high = from + (lanes == 2 && from + 1 != end);
      ht_pack_word(p, from, high, skipped, panel, i, words, lanes);
      from = high + 1;
    }
    panel += words * (8 + (uint64_t)p->slice_channels * (lanes == 2 ? 8 : 2));
  }
}

HT_SHARED void ht_pack_pairs(ht_packed_job* job, ht_index tile, uint64_t widest) {
  ht_pack_panels(job, (uint64_t)tile, widest, 2);
}

HT_SHARED void ht_pack_halfwords(ht_packed_job* job, ht_index tile, uint64_t widest) {
  ht_pack_panels(job, (uint64_t)tile, widest, 1);
}

#endif
