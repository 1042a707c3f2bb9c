/* The part of CUDA's runtime API that the stand-in has. All of it is in CUDA 10.2: add nothing that
 * is not. */
#ifndef STANDIN_CUDA_RUNTIME_API_H
#define STANDIN_CUDA_RUNTIME_API_H

#include <stddef.h>

#include "vector_types.h"

#define CUDART_VERSION 10020
#define CUDARTAPI
#define CUDART_CB

#define STANDIN_ERRORS(X)                                                                  \
  X(cudaSuccess, 0, "no error")                                                            \
  X(cudaErrorInvalidValue, 1, "invalid argument")                                          \
  X(cudaErrorMemoryAllocation, 2, "out of memory")                                         \
  X(cudaErrorInitializationError, 3, "initialization error")                               \
  X(cudaErrorCudartUnloading, 4, "driver shutting down")                                   \
  X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                    \
  X(cudaErrorInsufficientDriver, 35,                                                       \
    "CUDA driver version is insufficient for CUDA runtime version")                        \
  X(cudaErrorDevicesUnavailable, 46, "all CUDA-capable devices are busy or unavailable")   \
  X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                         \
  X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                          \
  X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                 \
  X(cudaErrorInvalidKernelImage, 200, "device kernel image is invalid")                    \
  X(cudaErrorNoKernelImageForDevice, 209,                                                  \
    "no kernel image is available for execution on the device")                            \
  X(cudaErrorInvalidPtx, 218, "a PTX JIT compilation failed")                              \
  X(cudaErrorJitCompilerNotFound, 221, "PTX JIT compiler library not found")               \
  X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                        \
  X(cudaErrorIllegalState, 401, "the operation cannot be performed in the present state")  \
  X(cudaErrorNotReady, 600, "device not ready")                                            \
  X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")              \
  X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")         \
  X(cudaErrorLaunchFailure, 719, "unspecified launch failure")                             \
  X(cudaErrorNotSupported, 801, "operation not supported")                                 \
  X(cudaErrorSystemDriverMismatch, 803, "the display driver and the CUDA driver differ")   \
  X(cudaErrorCompatNotSupportedOnDevice, 804, "no forward compatibility on this hardware") \
  X(cudaErrorStreamCaptureUnsupported, 900, "operation not permitted when capturing")      \
  X(cudaErrorStreamCaptureInvalidated, 901, "an earlier error spoiled the capture")        \
  X(cudaErrorStreamCaptureUnmatched, 903, "the capture did not begin in this stream")      \
  X(cudaErrorStreamCaptureIsolation, 905, "a capture depends on work outside it")          \
  X(cudaErrorStreamCaptureImplicit, 906, "the legacy stream would depend on a capture")    \
  X(cudaErrorCapturedEvent, 907, "the event was last recorded in a capture")               \
  X(cudaErrorUnknown, 999, "unknown error")

#define STANDIN_ENUMERATOR(name, number, text) name = (number),
typedef enum cudaError { STANDIN_ERRORS(STANDIN_ENUMERATOR) } cudaError_t;

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef struct CUgraphExec_st* cudaGraphExec_t;

#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaStreamDefault 0U
#define cudaStreamNonBlocking 1U
#define cudaEventDefault 0U
#define cudaEventBlockingSync 1U
#define cudaEventDisableTiming 2U
#define cudaMemAttachGlobal 1U

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};

enum cudaMemoryType {
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeHost,
  cudaMemoryTypeDevice,
  cudaMemoryTypeManaged
};

enum cudaStreamCaptureMode {
  cudaStreamCaptureModeGlobal,
  cudaStreamCaptureModeThreadLocal,
  cudaStreamCaptureModeRelaxed
};

enum cudaStreamCaptureStatus {
  cudaStreamCaptureStatusNone,
  cudaStreamCaptureStatusActive,
  cudaStreamCaptureStatusInvalidated
};

struct cudaPointerAttributes {
  enum cudaMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
};

struct cudaFuncAttributes {
  int maxThreadsPerBlock;
  int ptxVersion;
  int binaryVersion;
};

#ifdef __cplusplus
#define STANDIN_DEFAULT(value) = value
extern "C" {
#else
#define STANDIN_DEFAULT(value)
#endif
#pragma GCC visibility push(default)

cudaError_t cudaGetLastError(void);
const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);

cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceSynchronize(void);

cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags STANDIN_DEFAULT(1));
cudaError_t cudaMallocHost(void** pointer, size_t bytes);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaFreeHost(void* pointer);
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes* attributes, const void* pointer);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, enum cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream STANDIN_DEFAULT(0));
cudaError_t cudaMemset(void* to, int value, size_t bytes);
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes,
                            cudaStream_t stream STANDIN_DEFAULT(0));

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream STANDIN_DEFAULT(0));
cudaError_t cudaEventSynchronize(cudaEvent_t event);

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus* status);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 cudaGraphNode_t* culprit, char* log, size_t log_bytes);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes* attributes, const void* kernel);
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream);

/* Not CUDA's, but for tests. How often something has happened: "waits", "allocations", "launches"
 * (calls of cudaLaunchKernel), "kernels" (run, also by graphs), "captures", "graph_launches",
 * "uploads", "uploaded_bytes", "downloads"; or "live", the things made and not yet destroyed. */
long long standin_count(const char* name);

/* Makes one allocation fail, after `successes` more have succeeded. */
void standin_fail_allocation(int successes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
