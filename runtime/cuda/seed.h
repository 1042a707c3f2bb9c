/* Kernels read the seed from the GPU's memory, so a replayed graph can have a new one. */
#ifndef HT_CUDA_SEED_H
#define HT_CUDA_SEED_H

#include "cuda/call.h"

typedef struct {
  ht_words* words;
  uint64_t seed;
} ht_seed_args;

static __global__ void __launch_bounds__(1) ht_seed(const ht_seed_args args) {
  args.words->seed = args.seed;
}

/* Comes before ht_forward() or its replay. */
HT_FUNCTION int ht_queue_seed(ht_call* call, ht_words* words) {
  const ht_seed_args args = {words, call->seed};
  return ht_launch(call, ht_seed, args, 1, 1);
}

#endif
