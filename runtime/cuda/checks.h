/* Checks on data, which do not wait: a kernel notes the first that fails, for ht_wait(). */
#ifndef HT_CUDA_CHECKS_H
#define HT_CUDA_CHECKS_H

#include "cuda/call.h"

typedef struct {
  const void* flag; /* a bool on the GPU, which must be true */
  const char* message;
} ht_check;

enum { ht_checks_per_launch = 16 };

typedef struct {
  ht_words* words;
  ht_check checks[ht_checks_per_launch]; /* those left over have no flag */
} ht_checks_args;

static __global__ void __launch_bounds__(1) ht_checks(const ht_checks_args args) {
  const char* failure = NULL;
#pragma unroll
  for (int i = ht_checks_per_launch - 1; i >= 0; --i) {
    const uint8_t* flag = (const uint8_t*)args.checks[i].flag;
    if (flag != NULL && !*flag) failure = args.checks[i].message;
  }
  if (failure != NULL && args.words->failure == NULL) args.words->failure = failure;
}

HT_FUNCTION int ht_queue_checks(ht_call* call, ht_words* words, const ht_check* checks, int count) {
  for (int first = 0; first < count; first += ht_checks_per_launch) {
    ht_checks_args args = {};
    args.words = words;
    for (int i = 0; i < ht_checks_per_launch && first + i < count; ++i)
      args.checks[i] = checks[first + i];
    HT_TRY(ht_launch(call, ht_checks, args, 1, 1));
  }
  return HARDTACK_OK;
}

#endif
