/* A model's entry points on a GPU.
 *
 * Besides what model/arguments.h needs, the generated code above defines HT_WAITS if ht_forward()
 * ever waits, and HT_SEEDED if it reads the seed. Its ht_frame has `ht_words* words`. */
#ifndef HT_CUDA_ENTRY_H
#define HT_CUDA_ENTRY_H

#include "cuda/seed.h"
#include "cuda/twins.h"
#include "model/weights.h"

#ifdef HT_WAITS
static const bool ht_waits = true;
#else
static const bool ht_waits = false;
#endif

HT_FUNCTION int ht_take_handle(ht_call* call, ht_handle** handle) {
  const hardtack_context* context = call->context;
  if (context->size < HT_END_OF(hardtack_context, stream) || !ht_is_own(context->handle))
    return ht_bad_argument(call, "the context needs a handle that this model has created");
  if (context->weights != NULL)
    return ht_bad_argument(call, "on a GPU the weights are given when the handle is created");
  *handle = (ht_handle*)context->handle;
  return HARDTACK_OK;
}

HT_FUNCTION int ht_ask_capture(ht_call* call, bool* is_captured) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  HT_TRY(ht_cuda(call, cudaStreamIsCapturing(ht_stream(call), &capture)));
  *is_captured = capture != cudaStreamCaptureStatusNone;
  return HARDTACK_OK;
}

/* A handle's runs share its memory, so each comes after the last, whatever their streams. Comparing
 * streams would not do: one value names another stream on each thread, or after it is destroyed. */
HT_FUNCTION int ht_await_last_run(ht_call* call, const ht_handle* handle) {
  return ht_cuda(call, cudaStreamWaitEvent(ht_stream(call), handle->last_run, 0));
}

/* Queues the kernels. For that long, the call is that of the twins. */
HT_FUNCTION int ht_queue(ht_frame* f, const int64_t* dims, ht_handle* handle, ht_twins* twins,
                         bool may_replay) {
  ht_call* call = &f->call;
#ifdef HT_SEEDED
  HT_TRY(ht_queue_seed(call, handle->words));
#endif
  const ht_call callers = *call;
  call->context = &twins->context;
  call->inputs = twins->tensors;
  call->outputs = twins->tensors + HT_INPUT_COUNT;
  call->weights = handle->weights->memory.data;
  call->heap = NULL;
  f->words = handle->words;
  const int status = may_replay
                         ? ht_replay_forward(f, dims, &handle->replays, handle->private_stream)
                         : ht_forward(f);
  call->context = callers.context;
  call->inputs = callers.inputs;
  call->outputs = callers.outputs;
  return status;
}

HT_FUNCTION int ht_queue_with_copies(ht_frame* f, const int64_t* dims, ht_handle* handle,
                                     ht_twins* twins) {
  ht_call* call = &f->call;
  const bool may_replay = !ht_waits && (handle->flags & HARDTACK_NO_REPLAY) == 0;
  HT_TRY(ht_place_twins(call, handle, twins));
  HT_TRY(ht_upload_inputs(call, twins));
  int status = ht_queue(f, dims, handle, twins, may_replay);
  while (status == HARDTACK_WORKSPACE_TOO_SMALL && call->context->workspace == NULL) {
    call->message = "";
    HT_TRY(ht_use_own_workspace(call, handle, twins, (size_t)call->needed));
    status = ht_queue(f, dims, handle, twins, may_replay);
  }
  return status == HARDTACK_OK ? ht_download_outputs(call, twins) : status;
}

/* After a failure nothing is left running, and no bad data is left for the next run to report. */
HT_FUNCTION int ht_wind_down(ht_call* call, const ht_handle* handle, int status) {
  const char* message = call->message;
  if (ht_wait(call, handle->words) == HARDTACK_BAD_DATA) return HARDTACK_BAD_DATA;
  return ht_fail(call, status, message);
}

HT_FUNCTION int ht_run_on_device(ht_frame* f, const int64_t* dims, ht_handle* handle) {
  ht_call* call = &f->call;
  ht_twins twins;
  bool is_captured = false;
  HT_TRY(ht_find_twins(call, handle, &twins));
  HT_TRY(ht_ask_capture(call, &is_captured));
  if (is_captured) {
    if (ht_waits) return ht_bad_argument(call, "a model that waits for data cannot be captured");
    /* The caller's graph would outlast the handle's own memory, which moves as it grows. */
    if (twins.has_host_tensor || twins.has_host_workspace || twins.context.workspace == NULL)
      return ht_bad_argument(call, "a captured run needs its tensors and a workspace on the GPU");
    return ht_queue(f, dims, handle, &twins, false);
  }

  HT_TRY(ht_await_last_run(call, handle));
  int status = ht_queue_with_copies(f, dims, handle, &twins);
  if (status == HARDTACK_OK) {
    if (twins.has_host_tensor) return ht_wait(call, handle->words);
    status = ht_cuda(call, cudaEventRecord(handle->last_run, ht_stream(call)));
  }
  return status == HARDTACK_OK ? status : ht_wind_down(call, handle, status);
}

HT_FUNCTION int ht_check_and_run(ht_frame* f, const hardtack_context* context,
                                 const hardtack_tensor* inputs, hardtack_tensor* outputs) {
  ht_call* call = &f->call;
  ht_handle* handle = NULL;
  int64_t dims[HT_DIM_COUNT + 1];
  HT_TRY(ht_take_arguments(call, context, inputs, outputs));
  HT_TRY(ht_check_tensors(f, dims));
  HT_TRY(ht_take_handle(call, &handle));
  if (context->workspace != NULL) HT_TRY(ht_check_workspace(call));
  return ht_on_device(call, handle->device, [&] { return ht_run_on_device(f, dims, handle); });
}

static int ht_invoke(const hardtack_context* context, const hardtack_tensor* inputs,
                     hardtack_tensor* outputs, hardtack_result* result) {
  ht_frame frame = {};
  ht_begin_call(&frame.call, 1);
  return ht_report(&frame.call, ht_check_and_run(&frame, context, inputs, outputs), result);
}

HT_FUNCTION int ht_check_and_finish(ht_call* call, const hardtack_context* context) {
  ht_handle* handle = NULL;
  if (context == NULL) return ht_bad_argument(call, "the context is null");
  call->context = context;
  HT_TRY(ht_take_handle(call, &handle));
  return ht_on_device(call, handle->device, [&]() -> int {
    bool is_captured = false;
    HT_TRY(ht_ask_capture(call, &is_captured));
    if (is_captured) return ht_bad_argument(call, "a stream that is captured cannot be waited for");
    HT_TRY(ht_await_last_run(call, handle));
    return ht_wait(call, handle->words);
  });
}

static int ht_finish(const hardtack_context* context, hardtack_result* result) {
  ht_call call;
  ht_begin_call(&call, 1);
  return ht_report(&call, ht_check_and_finish(&call, context), result);
}

/* The call for fixed shapes. `data` holds the inputs, then the outputs. */
HT_FUNCTION int ht_run_fixed(hardtack_handle* handle, void* stream, void* workspace,
                             size_t workspace_bytes, const void* const* data) {
  hardtack_context context = {};
  context.size = sizeof context;
  context.workspace = workspace;
  context.workspace_bytes = workspace_bytes;
  context.handle = handle;
  context.stream = stream;
  hardtack_tensor tensors[HT_PORT_COUNT] = {};
  ht_fixed_tensors(data, tensors);
  return ht_invoke(&context, tensors, tensors + HT_INPUT_COUNT, NULL);
}

#endif
