/* One warp's part of a tile: `rows` lines of a times `columns` lines of b, from shared memory,
 * where lines are `pitch` pieces apart. Sums are f32, and stay in registers until they are stored.
 */
#ifndef HT_CUDA_KERNELS_WARP_PRODUCT_H
#define HT_CUDA_KERNELS_WARP_PRODUCT_H

#include "cuda/kernels/lines.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#include <mma.h>
#define HT_HAS_TENSOR_CORES
#endif

/* Each thread has four columns of a few rows. Neighbouring lanes have neighbouring lines, which an
 * odd pitch puts in different banks. */
template <typename T, int rows, int columns, int pitch>
struct ht_warp_product {
  static constexpr int own_columns = 4;
  static constexpr int lanes_across = columns / own_columns;
  static constexpr int lanes_down = ht_warp_size / lanes_across;
  static constexpr int own_rows = rows / lanes_down;
  static constexpr int length = ht_piece<T>::length;

  float sums[own_rows][own_columns];

  static __device__ __forceinline__ int row(int i) {
    return threadIdx.x % ht_warp_size / lanes_across + i * lanes_down;
  }

  static __device__ __forceinline__ int column(int j) {
    return threadIdx.x % lanes_across + j * lanes_across;
  }

  __device__ __forceinline__ ht_warp_product() : sums() {}

  /* Adds the products of the next two pieces. */
  __device__ __forceinline__ void add(const uint4* a, const uint4* b) {
    add_piece(a, b);
    add_piece(a + 1, b + 1);
  }

  __device__ __forceinline__ void add_piece(const uint4* a, const uint4* b) {
    float y[own_columns][length];
#pragma unroll
    for (int j = 0; j < own_columns; ++j) ht_piece<T>::split(b[column(j) * pitch], y[j]);
#pragma unroll
    for (int i = 0; i < own_rows; ++i) {
      float x[length];
      ht_piece<T>::split(a[row(i) * pitch], x);
#pragma unroll
      for (int k = 0; k < length; ++k) {
#pragma unroll
        for (int j = 0; j < own_columns; ++j) sums[i][j] = fmaf(x[k], y[j][k], sums[i][j]);
      }
    }
  }

  __device__ __forceinline__ void store(float* to, int row_stride) const {
#pragma unroll
    for (int i = 0; i < own_rows; ++i) {
#pragma unroll
      for (int j = 0; j < own_columns; ++j) to[row(i) * row_stride + column(j)] = sums[i][j];
    }
  }
};

#ifdef HT_HAS_TENSOR_CORES
/* Fragments must start at multiples of 32 bytes, and their lines be multiples of 16 bytes apart. */
template <int rows, int columns, int pitch>
struct ht_warp_product<uint16_t, rows, columns, pitch> {
  static constexpr int side = 16;
  static constexpr int down = rows / side;
  static constexpr int across = columns / side;
  static constexpr unsigned line_stride = pitch * ht_piece<uint16_t>::length;

  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, side, side, side, float> sums[down][across];

  __device__ __forceinline__ ht_warp_product() {
#pragma unroll
    for (int i = 0; i < down; ++i) {
#pragma unroll
      for (int j = 0; j < across; ++j) nvcuda::wmma::fill_fragment(sums[i][j], 0.0f);
    }
  }

  __device__ __forceinline__ void add(const uint4* a, const uint4* b) {
    namespace wmma = nvcuda::wmma;
    wmma::fragment<wmma::matrix_b, side, side, side, __half, wmma::col_major> y[across];
#pragma unroll
    for (int j = 0; j < across; ++j) {
      wmma::load_matrix_sync(y[j], (const __half*)(b + j * side * pitch), line_stride);
    }
#pragma unroll
    for (int i = 0; i < down; ++i) {
      wmma::fragment<wmma::matrix_a, side, side, side, __half, wmma::row_major> x;
      wmma::load_matrix_sync(x, (const __half*)(a + i * side * pitch), line_stride);
#pragma unroll
      for (int j = 0; j < across; ++j) wmma::mma_sync(sums[i][j], x, y[j], sums[i][j]);
    }
  }

  __device__ __forceinline__ void store(float* to, int row_stride) const {
#pragma unroll
    for (int i = 0; i < down; ++i) {
#pragma unroll
      for (int j = 0; j < across; ++j) {
        nvcuda::wmma::store_matrix_sync(to + (i * row_stride + j) * side, sums[i][j], row_stride,
                                        nvcuda::wmma::mem_row_major);
      }
    }
  }
};
#endif

#endif
