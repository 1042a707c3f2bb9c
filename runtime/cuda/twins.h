/* Kernels see only the GPU's memory. So each tensor that a caller gives in the host's has a twin
 * in the handle, and so has the workspace. */
#ifndef HT_CUDA_TWINS_H
#define HT_CUDA_TWINS_H

#include "cuda/handle.h"

/* A call as the kernels see it. The arrays hold the inputs, then the outputs. */
typedef struct {
  hardtack_context context;
  hardtack_tensor tensors[HT_PORT_COUNT];
  size_t bytes[HT_PORT_COUNT];    /* how much of each the run may touch */
  int shares_with[HT_PORT_COUNT]; /* for state that is updated in place, its input; otherwise -1 */
  bool is_on_host[HT_PORT_COUNT];
  bool has_host_tensor;
  bool has_host_workspace;
} ht_twins;

/* Managed memory counts as the GPU's, and pinned memory as the host's. */
HT_FUNCTION int ht_locate(ht_call* call, const ht_handle* handle, const void* data,
                          bool* is_on_host) {
  *is_on_host = false;
  if (handle->flags & HARDTACK_DEVICE_POINTERS) return HARDTACK_OK;
  cudaPointerAttributes attributes;
  const cudaError_t error = cudaPointerGetAttributes(&attributes, data);
  /* Before CUDA 11, this is the answer for memory that CUDA has never heard of. */
  if (error == cudaErrorInvalidValue) {
    ht_disregard(error);
    *is_on_host = true;
    return HARDTACK_OK;
  }
  HT_TRY(ht_cuda(call, error));
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != handle->device)
    return ht_bad_argument(call, "a tensor or the workspace is on another GPU than the handle");
  *is_on_host = attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged;
  return HARDTACK_OK;
}

HT_FUNCTION void ht_measure_twins(ht_call* call, ht_twins* twins) {
  for (int i = 0; i < HT_PORT_COUNT; ++i) {
    twins->tensors[i] = *ht_tensor(call, i);
    twins->bytes[i] = ht_tensor_bytes(call, ht_port(i), &twins->tensors[i]);
    twins->shares_with[i] = -1;
  }
#ifdef HT_STATE_GROWS
  for (int32_t i = 0; call->state_room != 0 && i < ht_model.state_count; ++i) {
    if (ht_model.growing_axes[i] < 0) continue;
    const int input = ht_model.states[i].input;
    const int output = HT_INPUT_COUNT + ht_model.states[i].output;
    twins->bytes[input] = twins->bytes[output] = ht_room_bytes(call, i);
    twins->shares_with[output] = input;
  }
#endif
}

/* Finds what needs a twin. It neither allocates nor queues anything. */
HT_FUNCTION int ht_find_twins(ht_call* call, const ht_handle* handle, ht_twins* twins) {
  /* The caller's context may be longer than this one, or shorter by what a later release adds. */
  twins->context = hardtack_context();
  memcpy(&twins->context, call->context, HT_END_OF(hardtack_context, stream));
  twins->context.size = sizeof twins->context;
  twins->has_host_tensor = twins->has_host_workspace = false;
  if (twins->context.workspace != NULL)
    HT_TRY(ht_locate(call, handle, twins->context.workspace, &twins->has_host_workspace));
  ht_measure_twins(call, twins);
  for (int i = 0; i < HT_PORT_COUNT; ++i) {
    twins->is_on_host[i] = false;
    /* An empty tensor's data may be anything, and should not tell one run from another. */
    if (twins->bytes[i] == 0) {
      twins->tensors[i].data = handle->words;
      continue;
    }
    HT_TRY(ht_locate(call, handle, twins->tensors[i].data, &twins->is_on_host[i]));
    twins->has_host_tensor |= twins->is_on_host[i];
  }
  return HARDTACK_OK;
}

HT_FUNCTION int ht_use_own_workspace(ht_call* call, ht_handle* handle, ht_twins* twins,
                                     size_t bytes) {
  HT_TRY(ht_grow(call, &handle->workspace, bytes));
  twins->context.workspace = handle->workspace.data;
  if (!twins->has_host_workspace) twins->context.workspace_bytes = handle->workspace.bytes;
  return HARDTACK_OK;
}

HT_FUNCTION int ht_place_twins(ht_call* call, ht_handle* handle, ht_twins* twins) {
  ht_index offsets[HT_PORT_COUNT];
  ht_index end = 0;
  for (int i = 0; i < HT_PORT_COUNT; ++i) {
    const int shared = twins->shares_with[i];
    offsets[i] = shared >= 0 ? offsets[shared] : end;
    if (twins->is_on_host[i] && shared < 0)
      end = ht_checked_add(call, end, ht_padded(call, (ht_index)twins->bytes[i]));
  }
  HT_TRY(ht_check_overflow(call));
  HT_TRY(ht_grow(call, &handle->twins, (size_t)end));
  for (int i = 0; i < HT_PORT_COUNT; ++i) {
    if (twins->is_on_host[i]) twins->tensors[i].data = HT_AT(handle->twins.data, offsets[i]);
  }
  if (twins->has_host_workspace)
    return ht_use_own_workspace(call, handle, twins, twins->context.workspace_bytes);
  if (twins->context.workspace == NULL)
    return ht_use_own_workspace(call, handle, twins, (size_t)call->needed);
  return HARDTACK_OK;
}

/* In these two, `call` is still the caller's. */

HT_FUNCTION int ht_upload_inputs(ht_call* call, const ht_twins* twins) {
  for (int i = 0; i < HT_INPUT_COUNT; ++i) {
    if (!twins->is_on_host[i]) continue;
    HT_TRY(
        ht_cuda(call, cudaMemcpyAsync(twins->tensors[i].data, call->inputs[i].data, twins->bytes[i],
                                      cudaMemcpyHostToDevice, ht_stream(call))));
  }
  return HARDTACK_OK;
}

/* An output whose size depends on data comes back at the same place in the caller's workspace. */
HT_FUNCTION int ht_download_outputs(ht_call* call, ht_twins* twins) {
  for (int i = HT_INPUT_COUNT; i < HT_PORT_COUNT; ++i) {
    const hardtack_tensor* twin = &twins->tensors[i];
    hardtack_tensor* output = &call->outputs[i - HT_INPUT_COUNT];
    size_t bytes = twins->is_on_host[i] ? twins->bytes[i] : 0;
    if (ht_port(i)->flags & HARDTACK_DATA_DEPENDENT) {
      *output = *twin;
      if (!twins->has_host_workspace) continue;
      const uintptr_t offset = (uintptr_t)twin->data - (uintptr_t)twins->context.workspace;
      output->data = HT_AT(call->context->workspace, offset);
      bytes = twin->bytes;
      twins->has_host_tensor = true;
    }
    if (bytes == 0) continue;
    HT_TRY(ht_cuda(call, cudaMemcpyAsync(output->data, twin->data, bytes, cudaMemcpyDeviceToHost,
                                         ht_stream(call))));
  }
  return HARDTACK_OK;
}

#endif
