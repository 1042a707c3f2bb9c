/* Products of matrices of i16 that are not packed, as when both are computed during the run.
 * Each sum has 64 bits to itself, which no depth that fits in memory can overflow. */
#ifndef HT_SOLANA_KERNELS_MATMUL_H
#define HT_SOLANA_KERNELS_MATMUL_H

#include "solana/kernels/registers.h"

/* A tile is a block of the columns of one row. */
typedef struct {
  uint32_t rows, columns, depth; /* Of one matrix of the batch. */
  uint32_t blocks, block_columns;
  uint32_t is_wide; /* Whether the result is i64, and not i32. */
} ht_matmul_problem;

typedef struct {
  const ht_matmul_problem* problem;
  const int16_t *a, *b;
  void* out;
} ht_matmul_operands;

enum { HT_MATMUL_COLUMNS = 4, HT_MATMUL_STEPS = 4 };

HT_INLINE void ht_matmul_step(int64_t x, const int16_t* b, int width, int64_t* sums,
                              int64_t* total) {
  *total += x;
  HT_PIN(*total);
  HT_WRITTEN_OUT
  for (int i = 0; i < width; ++i) {
    int64_t y = (uint16_t)b[i];
    HT_PIN(y);
    sums[i] += (y ^ HT_EXCESS) * x;
    HT_PIN(sums[i]);
  }
}

/* `width`, a constant, neighbouring results, from `position` on. */
HT_INLINE void ht_matmul_columns(const ht_matmul_operands* on, const int16_t* a, const int16_t* b,
                                 uint64_t position, int width) {
  const ht_matmul_problem* p = on->problem;
  const uint64_t columns = p->columns, depth = p->depth;
  const int16_t *const end = a + depth, *const whole = end - depth % HT_MATMUL_STEPS;
  int64_t sums[HT_MATMUL_COLUMNS], total = 0;
  HT_WRITTEN_OUT
  for (int i = 0; i < width; ++i) sums[i] = 0;

  HT_ROLLED
  for (; a != whole; a += HT_MATMUL_STEPS) {
    HT_PIN(a);
    HT_WRITTEN_OUT
    for (int k = 0; k < HT_MATMUL_STEPS; ++k, b += columns) {
      HT_PIN(b);
      ht_matmul_step(a[k], b, width, sums, &total);
    }
  }
  HT_ROLLED
  for (; a != end; ++a, b += columns) ht_matmul_step(*a, b, width, sums, &total);

  HT_WRITTEN_OUT
  for (int i = 0; i < width; ++i) sums[i] -= total * HT_EXCESS;
  if (p->is_wide) {
    HT_WRITTEN_OUT
    for (int i = 0; i < width; ++i) ((int64_t*)on->out + position)[i] = sums[i];
  } else {
    HT_WRITTEN_OUT
    for (int i = 0; i < width; ++i) ((int32_t*)on->out + position)[i] = (int32_t)sums[i];
  }
}

HT_SHARED void ht_matmul(const ht_matmul_operands* on, uint64_t begin, uint64_t end) {
  const ht_matmul_problem* p = on->problem;
  for (uint64_t tile = begin; tile < end; ++tile) {
    const uint64_t row = tile / p->blocks;
    const int16_t* a = on->a + row * p->depth;
    const int16_t* b = on->b + row / p->rows * p->depth * p->columns;
    uint64_t column = tile % p->blocks * p->block_columns;
    const uint64_t last = (uint64_t)ht_min((ht_index)(column + p->block_columns), p->columns);
    for (; column + HT_MATMUL_COLUMNS <= last; column += HT_MATMUL_COLUMNS)
      ht_matmul_columns(on, a, b + column, row * p->columns + column, HT_MATMUL_COLUMNS);
    for (; column < last; ++column)
      ht_matmul_columns(on, a, b + column, row * p->columns + column, 1);
  }
}

#endif
