/* One head of attention: softmax(scale * q k' + bias) v.
 *
 * A block takes 16 queries, which is few enough to fill a GPU at batch 1, and goes through the keys
 * a tile at a time. Each warp owns four of the queries, and its lanes lie across the keys and then
 * across the columns of the result. When a tile raises a query's highest score, its sums so far are
 * scaled down, so the scores never reach global memory.
 *
 * A `Tiles` holds a block's shared memory and makes the two products: ht_attention_tiles here, and
 * ht_attention_fragments on tensor cores. */
#ifndef HT_CUDA_KERNELS_ATTENTION_H
#define HT_CUDA_KERNELS_ATTENTION_H

#include "cuda/kernels/lines.h"
#include "cuda/math.h"
#include "cuda/warp.h"

enum {
  ht_attention_threads = 128,
  ht_block_queries = 16,
  ht_warp_queries = ht_block_queries * ht_warp_size / ht_attention_threads
};

template <typename T>
struct ht_head {
  const T* data;
  ht_index row_stride, column_stride;
};

template <typename T>
struct ht_attention_problem {
  ht_head<T> q, k, v;  /* [queries, depth], [keys, depth] and [keys, width] */
  ht_head<float> bias; /* [queries, keys] */
  ht_index queries, keys;
  ht_index has_bias;
  ht_index zeroes_nan_rows; /* Whether weights that softmax makes NaN count as 0. */
  float scale;
  float mask_limit; /* Unless this is 0, a bias below it is the score itself. */
};

template <typename T>
HT_DEVICE void ht_hold(float* to, uint4 piece) {
  float values[ht_piece<T>::length];
  ht_piece<T>::split(piece, values);
#pragma unroll
  for (int i = 0; i < ht_piece<T>::length; ++i) to[i] = values[i];
}

template <typename T>
HT_DEVICE void ht_hold(__half* to, uint4 piece) {
  *(uint4*)to = piece;
}

/* A thread's share of `rows` rows of a head, on their way to shared memory. All loads are made
 * before the first store, so that they wait for memory together. What the head lacks is 0. */
template <typename T, int rows, int columns, int padded_columns>
struct ht_head_rows {
  static constexpr int length = ht_piece<T>::length, row_pieces = padded_columns / length;
  static constexpr int turns = (rows * row_pieces - 1) / ht_attention_threads + 1;
  uint4 pieces[turns];

  __device__ __forceinline__ void load(const ht_head<T>& head, ht_index first, ht_index end) {
    const bool is_aligned = columns % length == 0 && head.column_stride == 1 &&
                            head.row_stride % length == 0 && (uintptr_t)head.data % 16 == 0;
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      const int at = turn * ht_attention_threads + (int)threadIdx.x;
      const int row = at / row_pieces, column = at % row_pieces * length;
      pieces[turn] = make_uint4(0, 0, 0, 0);
      if (row >= rows || first + row >= end || column >= columns) continue;
      const T* from = head.data + (first + row) * head.row_stride + column * head.column_stride;
      if (is_aligned) {
        pieces[turn] = *(const uint4*)from;
        continue;
      }
      T elements[length];
#pragma unroll
      for (int i = 0; i < length; ++i) {
        elements[i] = column + i < columns ? from[i * head.column_stride] : 0;
      }
      pieces[turn] = ht_piece<T>::join(elements);
    }
  }

  template <typename Held, int stride>
  __device__ __forceinline__ void store(Held (&tile)[rows][stride]) const {
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      const int at = turn * ht_attention_threads + (int)threadIdx.x;
      const int row = at / row_pieces, column = at % row_pieces * length;
      if (row < rows) ht_hold<T>(&tile[row][column], pieces[turn]);
    }
  }
};

/* The sizes of a head and of a tile of keys, and a lane's share of each row. */
template <int depth_, int width_, int keys_>
struct ht_attention_shape {
  static constexpr int depth = depth_, width = width_, keys = keys_;
  static constexpr int lane_keys = keys / ht_warp_size;
  static constexpr int lane_columns = (width + ht_warp_size - 1) / ht_warp_size;
  static constexpr int padded_depth = (depth + 15) / 16 * 16;
  static constexpr int padded_width = lane_columns * ht_warp_size;
};

/* The products by multiply-adds. Every thread of the block makes each call. */
template <typename Shape_>
struct ht_attention_tiles {
  typedef Shape_ Shape;

  alignas(16) float q[ht_block_queries][Shape::padded_depth];
  alignas(16) float weights[ht_block_queries][Shape::keys];
  alignas(16) float v[Shape::keys][Shape::padded_width];
  float k[Shape::keys][Shape::padded_depth + 1]; /* Each lane's key starts in another bank. */

  /* Adds q k' for the warp's queries, from `first`. */
  __device__ __forceinline__ void score(int first, int lane,
                                        float (&sums)[ht_warp_queries][Shape::lane_keys]) {
#pragma unroll 8
    for (int d = 0; d < Shape::depth; ++d) {
#pragma unroll
      for (int j = 0; j < Shape::lane_keys; ++j) {
        const float of_key = k[j * ht_warp_size + lane][d];
#pragma unroll
        for (int i = 0; i < ht_warp_queries; ++i)
          sums[i][j] = fmaf(q[first + i][d], of_key, sums[i][j]);
      }
    }
  }

  __device__ __forceinline__ void set_weight(int query, int key, float weight) {
    weights[query][key] = weight;
  }

  /* Adds the weights times v. */
  __device__ __forceinline__ void weigh(int first, int lane,
                                        float (&sums)[ht_warp_queries][Shape::lane_columns]) {
    __syncwarp();
#pragma unroll 8
    for (int key = 0; key < Shape::keys; ++key) {
#pragma unroll
      for (int j = 0; j < Shape::lane_columns; ++j) {
        const float value = v[key][j * ht_warp_size + lane];
#pragma unroll
        for (int i = 0; i < ht_warp_queries; ++i)
          sums[i][j] = fmaf(weights[first + i][key], value, sums[i][j]);
      }
    }
  }
};

/* What weights of 0 make of a column of v: 0, or NaN if it holds what is not finite. */
template <typename T>
HT_DEVICE float ht_weigh_by_zeros(const ht_attention_problem<T>& p, int column) {
  float sum = 0;
#pragma unroll 1
  for (ht_index key = 0; key < p.keys; ++key) {
    sum += 0 * ht_widen(p.v.data[key * p.v.row_stride + column * p.v.column_stride]);
  }
  return sum;
}

/* A lane's share of the bias of a warp's queries, from `query`, at a tile of keys, from `key`. */
template <typename T, int lane_keys>
HT_DEVICE void ht_load_bias(const ht_attention_problem<T>& p, ht_index query, ht_index key,
                            float (&bias)[ht_warp_queries][lane_keys]) {
#pragma unroll
  for (int i = 0; i < ht_warp_queries; ++i) {
#pragma unroll
    for (int j = 0; j < lane_keys; ++j) {
      const ht_index row = query + i, column = key + j * ht_warp_size;
      const bool exists = p.has_bias && row < p.queries && column < p.keys;
      bias[i][j] =
          exists ? p.bias.data[row * p.bias.row_stride + column * p.bias.column_stride] : 0;
    }
  }
}

template <typename Tiles, typename T, typename Epilogue>
HT_DEVICE void ht_attention(const ht_attention_problem<T>& p, ht_index block, Epilogue epilogue) {
  typedef typename Tiles::Shape Shape;
  __shared__ Tiles tiles;
  const float lowest = ht_f32_of_bits(0xff800000u);
  const int lane = (int)threadIdx.x % ht_warp_size;
  const int first = (int)threadIdx.x / ht_warp_size * ht_warp_queries;
  const ht_index query = block * ht_block_queries + first;

  ht_head_rows<T, ht_block_queries, Shape::depth, Shape::padded_depth> q;
  ht_head_rows<T, Shape::keys, Shape::depth, Shape::padded_depth> k;
  ht_head_rows<T, Shape::keys, Shape::width, Shape::padded_width> v;
  q.load(p.q, block * ht_block_queries, p.queries);
  k.load(p.k, 0, p.keys);
  v.load(p.v, 0, p.keys);
  q.store(tiles.q);

  float highest[ht_warp_queries];
  float total[ht_warp_queries] = {}; /* Of this lane's weights. */
  float sums[ht_warp_queries][Shape::lane_columns] = {};
#pragma unroll
  for (int i = 0; i < ht_warp_queries; ++i) highest[i] = lowest;

#pragma unroll 1
  for (ht_index key = 0; key < p.keys; key += Shape::keys) {
    float bias[ht_warp_queries][Shape::lane_keys];
    ht_load_bias(p, query, key + lane, bias);
    k.store(tiles.k);
    v.store(tiles.v);
    __syncthreads();
    /* The next tile arrives while this one is worked on. */
    k.load(p.k, key + Shape::keys, p.keys);
    v.load(p.v, key + Shape::keys, p.keys);

    float scores[ht_warp_queries][Shape::lane_keys] = {};
    tiles.score(first, lane, scores);
#pragma unroll
    for (int i = 0; i < ht_warp_queries; ++i) {
      float most = highest[i];
#pragma unroll
      for (int j = 0; j < Shape::lane_keys; ++j) {
        const bool exists = key + j * ht_warp_size + lane < p.keys;
        const bool is_masked = p.mask_limit != 0 && bias[i][j] < p.mask_limit;
        const float score = is_masked ? bias[i][j] : scores[i][j] * p.scale + bias[i][j];
        scores[i][j] = exists ? score : lowest;
        most = ht_max_f32(most, scores[i][j]);
      }
      most = ht_warp_max(most);
      /* While all keys so far are masked their weights are 0, for a later one may not be. */
      const float shift = most == lowest ? 0 : most;
      const float fading = ht_exp_f32(highest[i] - shift);
      highest[i] = most;
      total[i] *= fading;
#pragma unroll
      for (int j = 0; j < Shape::lane_columns; ++j) sums[i][j] *= fading;
#pragma unroll
      for (int j = 0; j < Shape::lane_keys; ++j) {
        const float weight = ht_exp_f32(scores[i][j] - shift);
        total[i] += weight;
        tiles.set_weight(first + i, j * ht_warp_size + lane, weight);
      }
    }
    tiles.weigh(first, lane, sums);
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < ht_warp_queries; ++i) total[i] = ht_warp_sum(total[i]);
#pragma unroll
  for (int j = 0; j < Shape::lane_columns; ++j) {
    const int column = j * ht_warp_size + lane;
#pragma unroll
    for (int i = 0; i < ht_warp_queries; ++i) {
      if (query + i >= p.queries || column >= Shape::width) continue;
      /* A row that is all masked is 0 / 0, as in softmax. A sum over no keys is 0. */
      float result = p.keys == 0 ? 0 : sums[i][j] / total[i];
      if (p.zeroes_nan_rows && result != result) result = ht_weigh_by_zeros(p, column);
      epilogue(query + i, column, result);
    }
  }
}

#endif
