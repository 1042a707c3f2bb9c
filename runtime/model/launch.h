/* Runs a kernel on a CPU: on the calling thread, or through the caller's pool. */
#ifndef HT_MODEL_LAUNCH_H
#define HT_MODEL_LAUNCH_H

#include "model/call.h"

HT_SHARED void ht_launch_with(const ht_call* call, int32_t step, hardtack_kernel kernel,
                              const void* args, ht_index tiles, float work_per_tile,
                              ht_index scratch_offset, ht_index scratch_bytes) {
  const hardtack_context* context = call->context;
  unsigned char* scratch = HT_AT(context->workspace, scratch_offset);
  if (tiles <= 0) return;
  if (context->parallel_for == NULL) {
    kernel(args, 0, tiles, scratch);
  } else {
    const hardtack_job job = {.kernel = kernel,
                              .args = args,
                              .tiles = tiles,
                              .scratch = scratch,
                              .scratch_bytes = (size_t)scratch_bytes,
                              .threads = (int32_t)call->threads,
                              .step = step,
                              .work = work_per_tile * (float)tiles};
    context->parallel_for(context->pool, &job);
  }
}

HT_INLINE void ht_launch(const ht_call* call, int32_t step, hardtack_kernel kernel,
                         const void* args, ht_index tiles, float work_per_tile) {
  ht_launch_with(call, step, kernel, args, tiles, work_per_tile, call->scratch_offset,
                 call->scratch_bytes);
}

#endif
