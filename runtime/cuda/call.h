/* What a call of a model does on a GPU: it queues kernels on the context's stream, and waits only
 * where data decides what comes next. */
#ifndef HT_CUDA_CALL_H
#define HT_CUDA_CALL_H

#include <cuda_runtime.h>

#include "cuda/base.h"
#include "model/call.h"

/* What a handle keeps in the GPU's memory for its runs. It starts as zeros. */
typedef struct {
  uint64_t seed;
  /* The message of the first check on data that has failed since the last wait. It lies in the
   * host's memory, and kernels only copy its address. */
  const char* failure;
} ht_words;

/* For an error that nothing can be done about. Whoever next asks CUDA for its last error would
 * otherwise take this one for their own. */
HT_FUNCTION void ht_disregard(cudaError_t error) {
  if (error != cudaSuccess) (void)cudaGetLastError();
}

HT_FUNCTION bool ht_succeeds(cudaError_t error) {
  ht_disregard(error);
  return error == cudaSuccess;
}

/* Gives a call of CUDA's the form that HT_TRY takes. */
HT_FUNCTION int ht_cuda(ht_call* call, cudaError_t error) {
  if (ht_succeeds(error)) return HARDTACK_OK;
  return ht_fail(call, HARDTACK_DEVICE_ERROR, cudaGetErrorString(error));
}

HT_FUNCTION cudaStream_t ht_stream(const ht_call* call) {
  return (cudaStream_t)call->context->stream;
}

/* Launching. */

/* Sets a pointer among a kernel's arguments, whatever its type. */
template <typename Element>
static inline void ht_point(Element*& argument, void* address) {
  argument = (Element*)address;
}

template <typename Args>
static inline int ht_launch(ht_call* call, void (*kernel)(Args), Args args, ht_index blocks,
                            int threads) {
  void* arguments[] = {&args};
  if (blocks <= 0) return HARDTACK_OK;
  if (blocks > INT32_MAX) return ht_fail(call, HARDTACK_BAD_SHAPE, "a size is too large");
  /* Older toolkits declare the kernel as `const T*`, from which no function's type is deduced. */
  return ht_cuda(
      call, cudaLaunchKernel<void(Args)>(kernel, dim3((unsigned)blocks), dim3((unsigned)threads),
                                         arguments, 0, ht_stream(call)));
}

/* Waiting. */

/* Waits for all that is queued, and reports a check that has failed, once. */
HT_FUNCTION int ht_wait(ht_call* call, ht_words* words) {
  const cudaStream_t stream = ht_stream(call);
  const char* failure = NULL;
  HT_TRY(ht_cuda(call, cudaMemcpyAsync(&failure, &words->failure, sizeof failure,
                                       cudaMemcpyDeviceToHost, stream)));
  HT_TRY(ht_cuda(call, cudaStreamSynchronize(stream)));
  if (failure == NULL) return HARDTACK_OK;
  HT_TRY(ht_cuda(call, cudaMemsetAsync(&words->failure, 0, sizeof failure, stream)));
  HT_TRY(ht_cuda(call, cudaStreamSynchronize(stream)));
  return ht_fail(call, HARDTACK_BAD_DATA, failure);
}

/* Brings the host a flag or a size. */
template <typename Value>
static inline int ht_fetch(ht_call* call, ht_words* words, Value* value, const void* from) {
  HT_TRY(ht_cuda(
      call, cudaMemcpyAsync(value, from, sizeof *value, cudaMemcpyDeviceToHost, ht_stream(call))));
  return ht_wait(call, words);
}

#endif
