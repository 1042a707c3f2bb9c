/* A product of few rows, as in a classifier or in decoding. It takes as long as reading b once, so
 * all that matters is to have many coalesced loads of b in flight. */
#ifndef HT_CUDA_KERNELS_MATVEC_H
#define HT_CUDA_KERNELS_MATVEC_H

#include "cuda/kernels/lines.h"
#include "cuda/warp.h"

template <typename A, typename B>
using ht_matvec_problem = ht_product_problem<A, B>;

template <typename T>
HT_DEVICE float ht_add_products(float sum, uint4 a, uint4 b) {
  float x[ht_piece<T>::length];
  float y[ht_piece<T>::length];
  ht_piece<T>::split(a, x);
  ht_piece<T>::split(b, y);
#pragma unroll
  for (int i = 0; i < ht_piece<T>::length; ++i) sum = fmaf(x[i], y[i], sum);
  return sum;
}

/* Each column has `lanes` threads of a warp. There are 1 to `most_rows` rows. */
template <int most_rows, int lanes, int threads, typename A, typename B, typename Epilogue>
HT_DEVICE void ht_matvec(const ht_matvec_problem<A, B>& problem, unsigned block,
                         const Epilogue& epilogue) {
  typedef typename A::element T;
  static_assert(most_rows <= lanes, "each row is stored by a lane of its own");
  constexpr int in_flight = 4;
  constexpr int stride = lanes * ht_piece<T>::length;

  const int lane = threadIdx.x % lanes;
  const ht_index column = (ht_index)block * (threads / lanes) + threadIdx.x / lanes;
  /* Threads beyond the last column repeat it, since shuffles need them. */
  const typename B::position line = problem.b.line(ht_min(column, problem.columns - 1));
  typename A::position rows[most_rows];
  float sums[most_rows] = {};
#pragma unroll
  for (int row = 0; row < most_rows; ++row)
    rows[row] = problem.a.line(ht_min(row, problem.rows - 1));

#pragma unroll 1
  for (ht_index k = lane * ht_piece<T>::length; k < problem.depth; k += in_flight * stride) {
    uint4 b[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) b[i] = problem.b.load(line, k + i * stride);
#pragma unroll
    for (int row = 0; row < most_rows; ++row) {
      if (row >= problem.rows) continue;
      uint4 a[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) a[i] = problem.a.load(rows[row], k + i * stride);
#pragma unroll
      for (int i = 0; i < in_flight; ++i) sums[row] = ht_add_products<T>(sums[row], a[i], b[i]);
    }
  }

  float own = 0;
#pragma unroll
  for (int row = 0; row < most_rows; ++row) {
    const float sum = ht_warp_sum<lanes>(sums[row]);
    if (lane == row) own = sum;
  }
  if (lane < problem.rows && column < problem.columns) epilogue(lane, column, own);
}

#endif
