/* What all code on a GPU shares. It is C++14, for every nvcc from 10.2 on. */
#ifndef HT_CUDA_BASE_H
#define HT_CUDA_BASE_H

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "base.h"
#include "floats.h"

/* A model may compare an unsigned number with 0, or a number with itself. */
#if defined(__NVCC_DIAG_PRAGMA_SUPPORT__)
#pragma nv_diag_suppress unsigned_compare_with_zero
#elif defined(__NVCC__)
#pragma diag_suppress unsigned_compare_with_zero
#else
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#endif

/* For functions that kernels call. */
#define HT_DEVICE static __device__ __forceinline__ __attribute__((unused))

enum { ht_warp_size = 32 };

/* An f16 is held as its bits. Narrowing rounds to nearest, ties to even. */

HT_DEVICE float ht_f32_from_f16(uint16_t x) { return __half2float(__ushort_as_half(x)); }

HT_DEVICE uint16_t ht_f16_from_f32(float x) { return __half_as_ushort(__float2half_rn(x)); }

/* For routines, whose operands are of either type. */
HT_DEVICE float ht_widen(float x) { return x; }
HT_DEVICE float ht_widen(uint16_t x) { return ht_f32_from_f16(x); }

/* A bad index is only reported when the run is over, so until then this keeps it within bounds. */
HT_DEVICE ht_index ht_clamp_index(int64_t index, ht_index extent) {
  return ht_max(ht_min(index, extent - 1), 0);
}

#endif
