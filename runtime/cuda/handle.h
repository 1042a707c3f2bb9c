/* A model's presence on one GPU. */
#ifndef HT_CUDA_HANDLE_H
#define HT_CUDA_HANDLE_H

#include <stdlib.h>

#include "cuda/replay.h"

typedef struct {
  void* data;
  size_t bytes;
} ht_device_memory;

typedef struct {
  ht_device_memory memory;
  int handles; /* that use them, perhaps on several threads */
} ht_shared_weights;

/* What a hardtack_handle is. Each model has a layout of its own, but all begin with `model`. */
typedef struct {
  const hardtack_model* model;
  int device;
  uint32_t flags;
  ht_shared_weights* weights;
  ht_words* words;
  cudaStream_t private_stream; /* for uploading and capturing */
  cudaEvent_t last_run;
  ht_device_memory workspace; /* for a caller who has none on the GPU */
  ht_device_memory twins;     /* of the tensors that are in the host's memory */
  ht_replays replays;
} ht_handle;

HT_FUNCTION bool ht_is_own(const hardtack_handle* handle) {
  return handle != NULL && *(const hardtack_model* const*)handle == &ht_model;
}

/* Does something with a GPU current, and leaves the thread with the one that it had. */
template <typename Action>
static inline int ht_on_device(ht_call* call, int device, Action action) {
  int current = 0;
  HT_TRY(ht_cuda(call, cudaGetDevice(&current)));
  if (current == device) return action();
  HT_TRY(ht_cuda(call, cudaSetDevice(device)));
  const int status = action();
  if (status == HARDTACK_OK) return ht_cuda(call, cudaSetDevice(current));
  ht_disregard(cudaSetDevice(current));
  return status;
}

/* Memory. CUDA aligns it to 256. */

HT_FUNCTION int ht_allocate(ht_call* call, ht_device_memory* memory, size_t bytes) {
  void* data = NULL;
  const cudaError_t error = cudaMalloc(&data, bytes > 0 ? bytes : 1);
  if (ht_cuda(call, error) != HARDTACK_OK) {
    if (error == cudaErrorMemoryAllocation) call->message = "the GPU is out of memory";
    return HARDTACK_DEVICE_ERROR;
  }
  *memory = {data, bytes};
  return HARDTACK_OK;
}

/* What it held is lost. All that uses it must be queued on the call's stream, or awaited there. */
HT_FUNCTION int ht_grow(ht_call* call, ht_device_memory* memory, size_t bytes) {
  if (bytes <= memory->bytes) return HARDTACK_OK;
  if (memory->data != NULL) {
    const ht_device_memory old = *memory;
    HT_TRY(ht_cuda(call, cudaStreamSynchronize(ht_stream(call))));
    *memory = {NULL, 0};
    HT_TRY(ht_cuda(call, cudaFree(old.data)));
    /* A need that creeps up is met in few steps. */
    bytes = bytes > old.bytes + old.bytes / 2 ? bytes : old.bytes + old.bytes / 2;
  }
  return ht_allocate(call, memory, bytes);
}

/* Destroying. It copes with a handle that is half made. */

HT_FUNCTION void ht_free_handle(ht_handle* handle) {
  ht_shared_weights* weights = handle->weights;
  if (handle->last_run != NULL) {
    ht_disregard(cudaEventSynchronize(handle->last_run));
    ht_disregard(cudaEventDestroy(handle->last_run));
  }
  ht_forget_replays(&handle->replays);
  if (handle->private_stream != NULL) ht_disregard(cudaStreamDestroy(handle->private_stream));
  ht_disregard(cudaFree(handle->twins.data));
  ht_disregard(cudaFree(handle->workspace.data));
  ht_disregard(cudaFree(handle->words));
  if (weights != NULL && __atomic_sub_fetch(&weights->handles, 1, __ATOMIC_ACQ_REL) == 0) {
    ht_disregard(cudaFree(weights->memory.data));
    free(weights);
  }
  free(handle);
}

static void ht_destroy(hardtack_handle* opaque) {
  if (!ht_is_own(opaque)) return;
  ht_handle* handle = (ht_handle*)opaque;
  /* CUDA may have shut down with the process, and the host's memory is freed all the same. */
  int current = 0;
  const bool has_switched = ht_succeeds(cudaGetDevice(&current)) && current != handle->device &&
                            ht_succeeds(cudaSetDevice(handle->device));
  ht_free_handle(handle);
  if (has_switched) ht_disregard(cudaSetDevice(current));
}

/* Creating. */

HT_FUNCTION int ht_device_error(ht_call* call, const char* message) {
  return ht_fail(call, HARDTACK_DEVICE_ERROR, message);
}

HT_FUNCTION int ht_find_gpu(ht_call* call, int* device) {
  int count = 0;
  int driver = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  const int status = ht_cuda(call, error);
  if (status == HARDTACK_OK && count > 0) return ht_cuda(call, cudaGetDevice(device));
  if (status == HARDTACK_OK || error == cudaErrorNoDevice)
    return ht_device_error(call, "there is no NVIDIA GPU here");
  /* CUDA calls a driver that is missing too old as well. */
  if (ht_succeeds(cudaDriverGetVersion(&driver)) && driver == 0)
    return ht_device_error(call, "there is no NVIDIA GPU here, or its driver is not installed");
  if (error == cudaErrorInsufficientDriver)
    return ht_device_error(
        call, "the NVIDIA driver is older than the CUDA that the model was built with");
  return status;
}

typedef struct {
  ht_words* words;
} ht_clear_args;

static __global__ void __launch_bounds__(1) ht_clear(const ht_clear_args args) {
  *args.words = ht_words();
}

/* A kernel does it, which proves that this GPU runs the model's code. */
HT_FUNCTION int ht_make_words(ht_call* call, ht_handle* handle) {
  ht_device_memory memory = {NULL, 0};
  HT_TRY(ht_allocate(call, &memory, sizeof(ht_words)));
  handle->words = (ht_words*)memory.data;
  const ht_clear_args args = {handle->words};
  const int status = ht_launch(call, ht_clear, args, 1, 1);
  if (status == HARDTACK_OK) return status;
  cudaFuncAttributes attributes;
  const cudaError_t error = cudaFuncGetAttributes(&attributes, (const void*)ht_clear);
  ht_disregard(error);
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction)
    return ht_device_error(call, "the model was built for another kind of GPU");
  return status;
}

HT_FUNCTION int ht_upload_weights(ht_call* call, ht_handle* handle, const void* weights) {
  handle->weights = (ht_shared_weights*)calloc(1, sizeof *handle->weights);
  if (handle->weights == NULL) return ht_device_error(call, "the host is out of memory");
  handle->weights->handles = 1;
  HT_TRY(ht_allocate(call, &handle->weights->memory, ht_model.weights_bytes));
  if (ht_model.weights_bytes == 0) return HARDTACK_OK;
  return ht_cuda(call, cudaMemcpyAsync(handle->weights->memory.data, weights,
                                       ht_model.weights_bytes, cudaMemcpyDefault, ht_stream(call)));
}

HT_FUNCTION int ht_fill_handle(ht_call* call, ht_handle* handle, const void* weights,
                               const ht_handle* sibling) {
  cudaEvent_t event = NULL;
  cudaStream_t stream = NULL;
  HT_TRY(ht_cuda(call, cudaEventCreateWithFlags(&event, cudaEventDisableTiming)));
  handle->last_run = event;
  HT_TRY(ht_cuda(call, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)));
  handle->private_stream = stream;

  hardtack_context context = {};
  context.stream = stream;
  call->context = &context;
  int status = ht_make_words(call, handle);
  if (sibling != NULL) {
    handle->weights = sibling->weights;
    __atomic_add_fetch(&handle->weights->handles, 1, __ATOMIC_RELAXED);
  } else if (status == HARDTACK_OK) {
    status = ht_upload_weights(call, handle, weights);
  }
  call->context = NULL;
  if (status == HARDTACK_OK) return ht_cuda(call, cudaStreamSynchronize(stream));
  ht_disregard(cudaStreamSynchronize(stream));
  return status;
}

HT_FUNCTION int ht_check_and_create(ht_call* call, const hardtack_handle_options* options,
                                    hardtack_handle** created) {
  const hardtack_handle_options defaults = {sizeof defaults, NULL, NULL, 0};
  if (created == NULL) return ht_bad_argument(call, "the place for the handle is null");
  *created = NULL;
  if (options == NULL) options = &defaults;
  if (options->size < HT_END_OF(hardtack_handle_options, flags))
    return ht_bad_argument(call, "the size of the options is not set");
  if (options->sibling != NULL && (!ht_is_own(options->sibling) || options->weights != NULL))
    return ht_bad_argument(call, "a sibling must be this model's, and comes with its weights");

  const ht_handle* sibling = (const ht_handle*)options->sibling;
  int device = 0;
  HT_TRY(ht_find_gpu(call, &device));
  if (sibling != NULL && sibling->device != device)
    return ht_bad_argument(call, "the sibling is on another GPU than the current one");

  ht_handle* handle = (ht_handle*)calloc(1, sizeof *handle);
  if (handle == NULL) return ht_device_error(call, "the host is out of memory");
  handle->model = &ht_model;
  handle->device = device;
  handle->flags = options->flags;
  const void* weights = options->weights != NULL ? options->weights : ht_model.weights;
  const int status = ht_fill_handle(call, handle, weights, sibling);
  if (status == HARDTACK_OK) {
    *created = (hardtack_handle*)handle;
  } else {
    ht_free_handle(handle);
  }
  return status;
}

static int ht_create(const hardtack_handle_options* options, hardtack_handle** handle,
                     hardtack_result* result) {
  ht_call call;
  ht_begin_call(&call, 1);
  return ht_report(&call, ht_check_and_create(&call, options, handle), result);
}

#endif
