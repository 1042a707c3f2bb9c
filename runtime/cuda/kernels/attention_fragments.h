/* Attention's two products on tensor cores, for f16. Before sm_70 they are multiply-adds.
 *
 * The weights are not rounded to f16: each is the sum of two halves, which costs one more small
 * product. So the result is that of f32 arithmetic, however the keys are cut into tiles. */
#ifndef HT_CUDA_KERNELS_ATTENTION_FRAGMENTS_H
#define HT_CUDA_KERNELS_ATTENTION_FRAGMENTS_H

#include "cuda/kernels/attention.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#include <mma.h>

/* As ht_attention_tiles. Fragments do not say which lane has which element, so their results pass
 * through shared memory. Rows are padded to start in different banks. */
template <typename Shape_>
struct ht_attention_fragments {
  typedef Shape_ Shape;
  static constexpr int side = 16, warps = ht_attention_threads / ht_warp_size;
  static constexpr int depth_stride = Shape::padded_depth + 8;
  static constexpr int width_stride = Shape::padded_width + 8;
  static constexpr int keys_stride = Shape::keys + 8;
  static constexpr int products_stride =
      (Shape::keys > Shape::padded_width ? Shape::keys : Shape::padded_width) + 4;

  template <typename Use, typename Layout>
  using Operand = nvcuda::wmma::fragment<Use, side, side, side, __half, Layout>;
  typedef Operand<nvcuda::wmma::matrix_a, nvcuda::wmma::row_major> Left;
  typedef nvcuda::wmma::fragment<nvcuda::wmma::accumulator, side, side, side, float> Sums;

  alignas(32) __half q[ht_block_queries][depth_stride];
  alignas(32) __half k[Shape::keys][depth_stride];
  alignas(32) __half v[Shape::keys][width_stride];
  alignas(32) __half weights[2][ht_block_queries][keys_stride];
  alignas(32) float products[ht_block_queries][products_stride];

  __device__ __forceinline__ void score(int first, int lane,
                                        float (&sums)[ht_warp_queries][Shape::lane_keys]) {
    using namespace nvcuda::wmma;
    for (int key = first / ht_warp_queries * side; key < Shape::keys; key += warps * side) {
      Sums product;
      fill_fragment(product, 0.0f);
#pragma unroll
      for (int d = 0; d < Shape::padded_depth; d += side) {
        Left left;
        Operand<matrix_b, col_major> right;
        load_matrix_sync(left, &q[0][d], depth_stride);
        load_matrix_sync(right, &k[key][d], depth_stride);
        mma_sync(product, left, right, product);
      }
      store_matrix_sync(&products[0][key], product, products_stride, mem_row_major);
    }
    add_products(first, lane, sums);
  }

  __device__ __forceinline__ void set_weight(int query, int key, float weight) {
    const __half rounded = __float2half_rn(weight);
    weights[0][query][key] = rounded;
    weights[1][query][key] = __float2half_rn(weight - __half2float(rounded));
  }

  __device__ __forceinline__ void weigh(int first, int lane,
                                        float (&sums)[ht_warp_queries][Shape::lane_columns]) {
    using namespace nvcuda::wmma;
    __syncthreads();
    for (int column = first / ht_warp_queries * side; column < Shape::padded_width;
         column += warps * side) {
      Sums product;
      fill_fragment(product, 0.0f);
#pragma unroll
      for (int key = 0; key < Shape::keys; key += side) {
        Operand<matrix_b, row_major> right;
        load_matrix_sync(right, &v[key][column], width_stride);
#pragma unroll
        for (int part = 0; part < 2; ++part) {
          Left left;
          load_matrix_sync(left, &weights[part][0][key], keys_stride);
          mma_sync(product, left, right, product);
        }
      }
      store_matrix_sync(&products[0][column], product, products_stride, mem_row_major);
    }
    add_products(first, lane, sums);
  }

  template <int count>
  __device__ __forceinline__ void add_products(int first, int lane,
                                               float (&sums)[ht_warp_queries][count]) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ht_warp_queries; ++i) {
#pragma unroll
      for (int j = 0; j < count; ++j) sums[i][j] += products[first + i][j * ht_warp_size + lane];
    }
  }
};

#else

template <typename Shape>
using ht_attention_fragments = ht_attention_tiles<Shape>;

#endif

#endif
