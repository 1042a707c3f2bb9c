/* Products in which a word holds up to three weights. One load, one multiplication and one addition
 * then serve as many columns:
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

HT_INLINE uint64_t ht_multiply_add_word(uint64_t sum, uint64_t word, uint64_t x) {
#ifdef __bpf__
  /* Left alone, LLVM starts many products at once, or swaps the operands, and spills the sums. */
  __asm__ volatile("%1 *= %2\n%0 += %1" : "+r"(sum), "+&r"(word) : "r"(x));
  return sum;
#else
  return sum + word * x;
#endif
}

HT_INLINE ht_index ht_step_bytes(int bytes, int words) {
  return (ht_index)words * bytes + (bytes == 6 ? 2 : 0);
}

/* A window and a panel, as far as they have been multiplied. */
typedef struct {
  const uint8_t *x, *weights;
  uint64_t sums[HT_WIDEST_PANEL];
} ht_window_sums;

/* Goes on to `end`, by turns of `steps` steps. */
HT_INLINE void ht_sum_steps(ht_window_sums* s, const uint8_t* end, ht_index steps, int bytes,
                            int words) {
  const ht_index stride = ht_step_bytes(bytes, words);
  HT_ROLLED
  while (s->x < end) {
    HT_WRITTEN_OUT
    for (ht_index k = 0; k < steps; ++k) {
      const uint64_t x = ht_load_word(s->x + 2 * k, 2);
      HT_WRITTEN_OUT
      for (ht_index i = 0; i < words; ++i) {
        const uint64_t word = ht_load_word(s->weights + k * stride + i * bytes, bytes);
        s->sums[i] = ht_multiply_add_word(s->sums[i], word, x);
      }
    }
    s->x += 2 * steps, s->weights += steps * stride;
    HT_PIN(s->x);
    HT_PIN(s->weights);
  }
}

/* Multiplies a window by the panel at hand. Only large layers have close pairs, and beside their
 * weights a longer loop is small. */
HT_INLINE void ht_sum_window(const ht_packed_job* job, const uint8_t* window, ht_window_sums* s,
                             int bytes, int words) {
  const ht_index steps = words < HT_WIDEST_PANEL ? 8 : bytes == 6 ? 32 : 16;
  uint64_t length = job->problem->window_bytes;
  HT_PIN(length);
  HT_WRITTEN_OUT
  for (ht_index i = 0; i < words; ++i) s->sums[i] = ht_load_word(job->panel + 8 * i, 8);
  s->x = window, s->weights = job->panel + 8 * (ht_index)words;
  const uint8_t* const end = window + length;
  const uint8_t* const whole = window + (length & -(uint64_t)(2 * steps));
  HT_PIN(s->x);
  ht_sum_steps(s, whole, steps, bytes, words);
  ht_sum_steps(s, end, 1, bytes, words);
}

/* Takes away what narrow words added: their excess, and their neighbours. The lowest bits of a
 * neighbour's sum are exactly what it added to this one. */
HT_INLINE void ht_correct_sums(uint64_t* sums, uint64_t window_total, int bytes, int words) {
  HT_WRITTEN_OUT
  for (int i = 0; i < words - 1; ++i) {
    sums[i] -= bytes == 6 ? sums[i + 1] << 48 : 0;
    HT_PIN(sums[i]);
  }
  HT_WRITTEN_OUT
  for (int i = 0; i < words; ++i) sums[i] -= window_total << (8 * bytes - 1);
}

/* Stores result `i`, of `size` bytes, or adds to it. */
HT_INLINE void ht_put_result(uint8_t* results, ht_index i, uint64_t value, ht_index size,
                             int adds) {
  if (adds) value += size == 4 ? ((uint32_t*)results)[i] : ((uint64_t*)results)[i];
  if (size == 4) ((uint32_t*)results)[i] = (uint32_t)value;
  if (size == 8) ((uint64_t*)results)[i] = value;
}

/* Puts the first `count` lanes of a sum. */
HT_INLINE void ht_empty_lanes(uint64_t sum, uint8_t* results, ht_index count, int lanes,
                              ht_index size, int adds) {
  const int bits = 64 / lanes, top = lanes - 1;
  const uint64_t half = UINT64_C(1) << (bits - 1), mask = 2 * half - 1;
  HT_PIN(sum);
  if (top > 0) ht_put_result(results, 0, (sum & mask) - half, size, adds);
  if (top > 1 && count > 1) ht_put_result(results, 1, (sum >> bits & mask) - half, size, adds);
  if (count > top) ht_put_result(results, top, (uint64_t)((int64_t)sum >> top * bits), size, adds);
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
    const uint8_t* window = job->strip;
    ht_window_sums s;
    uint8_t* results = job->results;
    uint64_t row = 0;
    HT_ROLLED
    do {
      ht_sum_window(job, window, &s, bytes, words);
      if (bytes < 8) ht_correct_sums(s.sums, ((const uint64_t*)job->scratch)[row], bytes, words);
      if (job->adds) {
        HT_WRITTEN_OUT
        for (int i = 0; i < words; ++i)
          ht_empty_lanes(s.sums[i], results + size * lanes * i, count, lanes, size, 1);
      } else {
        HT_WRITTEN_OUT
        for (int i = 0; i < words; ++i)
          ht_empty_lanes(s.sums[i], results + size * lanes * i, count, lanes, size, 0);
      }
      window += p->row_stride;
      results += p->output_pixel_stride;
    } while (++row < job->rows);
    job->panel = s.weights;
    job->results += size * width;
    job->columns -= width;
  }
}

/* A name such as ht_pairs_6_int32 gives the format, the words of a panel, and the result. */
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
