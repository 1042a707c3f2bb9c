/* Products with constant weights, of which a word holds up to three. One load, one multiplication
 * and one addition then serve as many columns:
 *
 *     sum of x * (a + b * 2^32) = (sum of x * a) + (sum of x * b) * 2^32
 *
 * Why the results are exact. All arithmetic is modulo 2^64 and linear, so whatever happens on the
 * way, the corrections below leave exactly the right side of that equation, modulo 2^64. A lane of
 * n bits gets `depth` terms of at most x_limit * y_limit, and the compiler slices the channels so
 * that depth * x_limit * y_limit < 2^(n-1). Each lane but the highest starts at 2^(n-1), so it ends
 * between 0 and 2^n, and neither borrows from the next nor carries into it.
 *
 * A panel is the weights of some words' columns: the value that each sum starts at, and then the
 * words for each step of the depth. The start also takes away the activations' excess. */
#ifndef HT_SOLANA_KERNELS_PACKED_H
#define HT_SOLANA_KERNELS_PACKED_H

#include "solana/kernels/strip.h"

/* Six sums, two pointers, an activation and a product are all the ten registers. */
enum { HT_WIDEST_PANEL = 6 };

/* A word of fewer than 8 bytes is stored with an excess of half its range. No load is 6 bytes wide,
 * so such a word comes with the start of the next in its highest bits, or with two zero bytes. */
HT_INLINE uint64_t ht_load_word(const uint8_t* at, int bytes) {
  return bytes == 1 ? *at : bytes == 2 ? *(const uint16_t*)at : *(const ht_loose_word*)at;
}

HT_INLINE ht_index ht_step_bytes(int bytes, int words) {
  return (ht_index)words * bytes + (bytes == 6 ? 2 : 0);
}

HT_INLINE void ht_packed_step(uint64_t x, const uint8_t* weights, uint64_t* sums, int bytes,
                              int words) {
  HT_WRITTEN_OUT
  for (ht_index i = 0; i < words; ++i) {
    sums[i] += ht_load_word(weights + i * bytes, bytes) * x;
    HT_PIN(sums[i]);
  }
}

/* Multiplies the window at `x` by a panel, and gives the end of the panel. */
HT_INLINE const uint8_t* ht_sum_window(const ht_packed_job* job, const uint8_t* x, uint64_t* sums,
                                       int bytes, int words) {
  const ht_index steps = words == HT_WIDEST_PANEL ? 16 : 8, stride = ht_step_bytes(bytes, words);
  uint64_t length = job->problem->window_bytes;
  HT_PIN(length);
  const uint8_t *const end = x + length, *const whole = x + (length & -(uint64_t)(2 * steps));
  const uint8_t* weights = job->panel;
  HT_WRITTEN_OUT
  for (ht_index i = 0; i < words; ++i) sums[i] = ht_load_word(weights + 8 * i, 8);
  weights += 8 * (ht_index)words;
  HT_PIN(x);

  HT_ROLLED
  while (x != whole) {
    HT_WRITTEN_OUT
    for (ht_index k = 0; k < steps; ++k)
      ht_packed_step(ht_load_word(x + 2 * k, 2), weights + k * stride, sums, bytes, words);
    x += 2 * steps, weights += steps * stride;
    HT_PIN(x);
    HT_PIN(weights);
  }
  HT_ROLLED
  while (x != end) {
    ht_packed_step(ht_load_word(x, 2), weights, sums, bytes, words);
    x += 2, weights += stride;
    HT_PIN(x);
    HT_PIN(weights);
  }
  return weights;
}

/* Takes away what narrow words added: their neighbours, whose sums are at hand, and their excess.
 */
HT_INLINE void ht_correct_sums(uint64_t* sums, uint64_t window_total, int bytes, int words) {
  HT_WRITTEN_OUT
  for (int i = 0; i < words; ++i) {
    if (bytes == 6 && i + 1 < words) sums[i] -= sums[i + 1] << 48;
    sums[i] -= window_total << (8 * bytes - 1);
    HT_PIN(sums[i]);
  }
}

/* Stores the first `count` lanes of a sum as results of `size` bytes, or adds them to those. */
HT_INLINE void ht_empty_lanes(uint64_t sum, uint8_t* to, ht_index count, int lanes, ht_index size,
                              int adds) {
  const int bits = 64 / lanes;
  const uint64_t half = UINT64_C(1) << (bits - 1);
  HT_WRITTEN_OUT
  for (int i = 0; i < lanes; ++i) {
    if (i > 0 && i >= count) continue;
    const uint64_t lane = i + 1 < lanes ? (sum >> i * bits & (2 * half - 1)) - half
                                        : (uint64_t)((int64_t)sum >> i * bits);
    if (size == 4) {
      ((uint32_t*)to)[i] = (uint32_t)lane + (adds ? ((uint32_t*)to)[i] : 0);
    } else {
      ((uint64_t*)to)[i] = lane + (adds ? ((uint64_t*)to)[i] : 0);
    }
  }
}

/* Computes as many panels of `words` as remain in the tile. Only a panel of one word may have
 * lanes without a column. All arguments but the first are constants. */
HT_INLINE void ht_multiply_panels(ht_packed_job* job, int lanes, int bytes, int words,
                                  ht_index size) {
  const ht_packed_problem* p = job->problem;
  const ht_index width = (ht_index)words * lanes;
  HT_ROLLED
  while (job->columns >= (words == 1 ? 1 : width)) {
    const ht_index count = words == 1 ? job->columns : lanes;
    const uint8_t *window = job->strip, *next_panel;
    uint8_t* results = job->results;
    uint64_t row = 0;
    HT_ROLLED
    do {
      uint64_t sums[HT_WIDEST_PANEL];
      next_panel = ht_sum_window(job, window, sums, bytes, words);
      if (bytes < 8) ht_correct_sums(sums, ((const uint64_t*)job->scratch)[row], bytes, words);
      if (job->adds) {
        HT_WRITTEN_OUT
        for (int i = 0; i < words; ++i)
          ht_empty_lanes(sums[i], results + size * lanes * i, count, lanes, size, 1);
      } else {
        HT_WRITTEN_OUT
        for (int i = 0; i < words; ++i)
          ht_empty_lanes(sums[i], results + size * lanes * i, count, lanes, size, 0);
      }
      window += p->row_stride;
      results += p->output_pixel_stride;
    } while (++row != job->rows);
    job->panel = next_panel;
    job->results += size * width;
    job->columns -= width;
  }
}

/* The routines are named as in ht_pairs_6_int32: the format, the words of a panel, and the result.
 */
#define HT_DEFINE_PANELS(format, lanes, bytes, words)                 \
  HT_SHARED void ht_##format##_##words##_int32(ht_packed_job * job) { \
    ht_multiply_panels(job, lanes, bytes, words, 4);                  \
  }                                                                   \
  HT_SHARED void ht_##format##_##words##_int64(ht_packed_job * job) { \
    ht_multiply_panels(job, lanes, bytes, words, 8);                  \
  }

#define HT_DEFINE_FORMAT(format, lanes, bytes) \
  HT_DEFINE_PANELS(format, lanes, bytes, 6)    \
  HT_DEFINE_PANELS(format, lanes, bytes, 2)    \
  HT_DEFINE_PANELS(format, lanes, bytes, 1)

HT_DEFINE_FORMAT(triples, 3, 8)
HT_DEFINE_FORMAT(pairs, 2, 8)
HT_DEFINE_FORMAT(close_pairs, 2, 6)
HT_DEFINE_FORMAT(halfwords, 1, 2)
HT_DEFINE_FORMAT(bytes, 1, 1)

#endif
