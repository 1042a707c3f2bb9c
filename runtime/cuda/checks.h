/* Checks on data, which do not wait: a kernel notes the first that fails, for ht_wait(). */
#ifndef HT_CUDA_CHECKS_H
#define HT_CUDA_CHECKS_H

#include "cuda/call.h"

typedef struct {
  const void* flag; /* a bool on the GPU, which must be true */
  const char* message;
} ht_check;

template <int count>
struct ht_checks_args {
  ht_words* words;
  ht_check checks[count];
};

template <int count>
static __global__ void __launch_bounds__(1) ht_checks(const ht_checks_args<count> args) {
  const char* failure = NULL;
#pragma unroll
  for (int i = count - 1; i >= 0; --i) {
    if (!*(const uint8_t*)args.checks[i].flag) failure = args.checks[i].message;
  }
  if (failure != NULL && args.words->failure == NULL) args.words->failure = failure;
}

template <int count>
static inline int ht_queue_checks(ht_call* call, ht_words* words, const ht_check (&checks)[count]) {
  ht_checks_args<count> args;
  args.words = words;
  for (int i = 0; i < count; ++i) args.checks[i] = checks[i];
  return ht_launch(call, ht_checks<count>, args, 1, 1);
}

#endif
