/* One head of attention: softmax(scale * q k' + bias) v. A tile of work is a block of queries,
 * whose scores never leave the cache. */
#ifndef HT_KERNELS_ATTENTION_H
#define HT_KERNELS_ATTENTION_H

#include "kernels/product.h"
#include "kernels/row_products.h"
#include "math/vectorized.h"

HT_TARGET_BEGIN

typedef struct {
  const float *q, *k, *v; /* [queries, depth], [keys, depth] and [keys, width] */
  const float* bias;      /* [queries, keys] */
  ht_index queries, keys, depth, width;
  ht_index q_row_stride, q_column_stride, k_row_stride, k_column_stride;
  ht_index v_row_stride, v_column_stride;
  ht_index has_bias, bias_row_stride, bias_column_stride;
  ht_index query_block;
  ht_index score_tile_rows, score_tile_vectors, tile_rows, tile_vectors;
  ht_index few_queries;     /* Up to so many read dense rows of k and v where they lie. */
  ht_index zeroes_nan_rows; /* Whether weights that softmax makes NaN count as 0. */
  float scale;
  float mask_limit; /* Unless this is 0, a bias below it is the score itself. */
} ht_attention_problem;

HT_INLINE ht_vec ht_score(const ht_attention_problem* p, ht_vec product, ht_index query,
                          ht_index key, ht_index count) {
  const ht_index at = query * p->bias_row_stride + key * p->bias_column_stride;
  if (!p->has_bias) return product * p->scale;
  const ht_vec bias = ht_vload_strided(p->bias + at, p->bias_column_stride, count);
  const ht_vec score = ht_vfma(product, ht_vsplat(p->scale), bias);
  return p->mask_limit == 0 ? score : ht_vselect(bias < ht_vsplat(p->mask_limit), bias, score);
}

/* Turns one query's products with the keys into scores, and gives the highest. A NaN need not reach
 * that: it reaches every weight through their sum. */
HT_INLINE float ht_score_row(const ht_attention_problem* p, ht_index query, float* row) {
  const ht_index rest = p->keys % HT_LANES, whole = p->keys - rest;
  const ht_vec lowest = ht_vsplat(-__builtin_inff());
  ht_vec highest = lowest;
  HT_NO_UNROLL
  for (ht_index key = 0; key < whole; key += HT_LANES) {
    const ht_vec score = ht_score(p, ht_vload(row + key), query, key, HT_LANES);
    highest = ht_vat_least(score, highest);
    ht_vstore(row + key, score);
  }
  if (rest > 0) {
    const ht_vec score =
        ht_vselect(ht_vfirst(rest), ht_score(p, ht_vload(row + whole), query, whole, rest), lowest);
    highest = ht_vat_least(score, highest);
    ht_vstore(row + whole, score);
  }
  return ht_vreduce_max(highest);
}

/* Replaces each score by e^(score - highest), and gives their sum. Nothing can overflow here, and
 * what would be denormal may be 0, so this is shorter than ht_vexp(). */
HT_INLINE float ht_exponentiate_row(float* row, ht_index keys, float highest) {
  ht_vec sum = ht_vsplat(0);
  HT_NO_UNROLL
  for (ht_index key = 0; key < keys; key += HT_LANES) {
    ht_uvec exponent;
    const ht_vec x = ht_vat_least(ht_vload(row + key) - highest, ht_vsplat(-88));
    const ht_vec mantissa = ht_vexp_mantissa(x, 127, &exponent);
    const ht_vec weight = mantissa * ht_vpower_of_two(exponent);
    sum += weight;
    ht_vstore(row + key, weight);
  }
  return ht_vreduce_add(sum);
}

/* Each pass goes through all rows, so that none waits for the reduction of the pass before. */
HT_INLINE void ht_softmax_of_scores(const ht_attention_problem* p, ht_index first, ht_index queries,
                                    ht_stash scores, float* of_row) {
  HT_NO_UNROLL
  for (ht_index i = 0; i < queries; ++i) {
    of_row[i] = ht_score_row(p, first + i, scores.data + i * scores.row_stride);
  }
  HT_NO_UNROLL
  for (ht_index i = 0; i < queries; ++i) {
    of_row[i] = 1 / ht_exponentiate_row(scores.data + i * scores.row_stride, p->keys, of_row[i]);
  }
  HT_NO_UNROLL
  for (ht_index i = 0; i < queries; ++i) {
    float* row = scores.data + i * scores.row_stride;
    const ht_vec factor = ht_vsplat(of_row[i]);
    const int is_zeroed = p->zeroes_nan_rows && of_row[i] != of_row[i];
    for (ht_index key = 0; key < p->keys; key += HT_LANES) {
      ht_vstore(row + key, is_zeroed ? ht_vsplat(0) : ht_vload(row + key) * factor);
    }
  }
}

/* Scratch holds one query's scores, and a number. */
HT_INLINE void ht_attend_one_by_one(const ht_attention_problem* p, float* scratch,
                                    ht_epilogue epilogue, const void* epilogue_args) {
  const ht_stash scores = {scratch, ht_round_up(p->keys, HT_PANEL)};
  const ht_rows k = {p->k, p->keys, p->depth, p->k_row_stride};
  const ht_rows v = {p->v, p->keys, p->width, p->v_row_stride};
  HT_NO_UNROLL
  for (ht_index query = 0; query < p->queries; ++query) {
    ht_dot_with_rows(scores.data, p->q + query * p->q_row_stride, k, v);
    ht_softmax_of_scores(p, query, 1, scores, scores.data + scores.row_stride);
    ht_weigh_rows(scores.data, v, query, epilogue, epilogue_args);
  }
}

/* Scratch holds k' and v as panels, the scores of a block, and a number for each of its rows. */
HT_INLINE void ht_attention(const ht_attention_problem* p, ht_index begin, ht_index end,
                            void* scratch, ht_epilogue epilogue, const void* epilogue_args) {
  if (p->few_queries > 0 && p->queries <= p->few_queries) {
    ht_attend_one_by_one(p, (float*)scratch, epilogue, epilogue_args);
    return;
  }
  const ht_index padded_keys = ht_round_up(p->keys, HT_PANEL);
  const ht_matrix transposed_k = {p->k, p->k_column_stride, p->k_row_stride};
  const ht_matrix v = {p->v, p->v_row_stride, p->v_column_stride};
  float* const k_panels = (float*)scratch;
  float* const v_panels = k_panels + padded_keys * p->depth;
  const ht_stash scores = {v_panels + ht_round_up(p->width, HT_PANEL) * p->keys, padded_keys};
  ht_pack_panels(k_panels, transposed_k, p->depth, p->keys);
  ht_pack_panels(v_panels, v, p->keys, p->width);

  HT_NO_UNROLL
  for (ht_index tile = begin; tile < end; ++tile) {
    const ht_index first = tile * p->query_block;
    const ht_index queries = ht_block_size(first, p->query_block, p->queries);
    const ht_outlet to_scores = {&scores, 0, 1}, to_result = {epilogue_args, first, 0};
    const ht_product q_times_k = {
        .a = {p->q + first * p->q_row_stride, p->q_row_stride, p->q_column_stride},
        .b = {k_panels, HT_PANEL, p->depth * HT_PANEL, 0, p->keys, p->keys},
        .rows = queries,
        .depth = p->depth,
        .tile = {p->score_tile_rows, p->score_tile_vectors},
    };
    const ht_product weights_times_v = {
        .a = {scores.data, padded_keys, 1},
        .b = {v_panels, HT_PANEL, p->keys * HT_PANEL, 0, p->width, p->width},
        .rows = queries,
        .depth = p->keys,
        .tile = {p->tile_rows, p->tile_vectors},
    };
    ht_multiply(&q_times_k, ht_to_stash, to_scores);
    ht_softmax_of_scores(p, first, queries, scores, scores.data + p->query_block * padded_keys);
    ht_multiply(&weights_times_v, epilogue, to_result);
  }
}

HT_TARGET_END

#endif
