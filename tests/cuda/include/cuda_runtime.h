// CUDA C++ for a plain C++ compiler. As nvcc does, the script includes this in every .cu file.
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus

// The script finds these in the preprocessed text. Other tools just read past them.
#ifndef STANDIN_TRANSLATING
#define __global__
#define __shared__ static
#define __launch_bounds__(...)
#endif

#define __host__
#define __device__
#define __constant__ const
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

template <typename T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  return cudaMalloc((void**)pointer, bytes);
}

template <typename T>
cudaError_t cudaMallocHost(T** pointer, size_t bytes) {
  return cudaMallocHost((void**)pointer, bytes);
}

template <typename T>
cudaError_t cudaLaunchKernel(const T* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes = 0, cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared_bytes, stream);
}

#ifdef __CUDACC__
#include "device_functions.h"
#endif

#endif
