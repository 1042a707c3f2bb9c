/* The sums of the votes of decision trees, whose tables src/ops/forest_tables.h describes. A tile
 * of work is a row.
 *
 * Each step of a walk waits for the one before it, so a block of trees descends together, a level
 * at a time and without branches. Every few levels, the trees that have reached a leaf drop out. */
#ifndef HT_KERNELS_FOREST_H
#define HT_KERNELS_FOREST_H

#include "kernels/blocks.h"
#include "kernels/epilogue.h"

#define HT_LEVELS_PER_ROUND 4

HT_TARGET_BEGIN

typedef struct {
  const float *rows, *thresholds, *weights;
  const void *columns, *children, *leaves;
  ht_index column_bytes, child_bytes, leaf_bytes; /* Of one entry of those tables: 2 or 4. */
  ht_index row_stride, groups, trees, depth;
  ht_index width; /* Of a leaf's weights. It is 1 if there are several groups. */
  ht_index tree_block;
} ht_forest_problem;

HT_INLINE uint32_t ht_table_entry(const void* table, ht_index bytes, uint32_t at) {
  return bytes == 2 ? ((const uint16_t*)table)[at] : ((const uint32_t*)table)[at];
}

HT_INLINE void ht_descend(const ht_forest_problem* p, const float* row, uint32_t* walking,
                          ht_index count) {
  HT_NO_UNROLL
  for (ht_index i = 0; i < count; ++i) {
    const uint32_t at = walking[i];
    const float value = row[ht_table_entry(p->columns, p->column_bytes, at)];
    walking[i] = ht_table_entry(p->children, p->child_bytes, at) + (value <= p->thresholds[at]);
  }
}

/* Finds the leaves that a row reaches from `count` roots, in the order of their arrival. */
HT_INLINE void ht_walk_trees(const ht_forest_problem* p, const float* row, ht_index first_root,
                             ht_index count, uint32_t* walking, uint32_t* reached) {
  for (ht_index i = 0; i < count; ++i) walking[i] = (uint32_t)(first_root + i);
  HT_NO_UNROLL
  for (ht_index level = 1; level <= p->depth && count > 0; ++level) {
    ht_descend(p, row, walking, count);
    if (level % HT_LEVELS_PER_ROUND != 0 || p->depth - level < HT_LEVELS_PER_ROUND) continue;
    ht_index left = 0;
    HT_NO_UNROLL
    for (ht_index i = 0; i < count; ++i) {
      const uint32_t at = walking[i];
      walking[left] = reached[i - left] = at;
      left += ht_table_entry(p->children, p->child_bytes, at) != at;
    }
    reached += count - left;
    count = left;
  }
  for (ht_index i = 0; i < count; ++i) reached[i] = walking[i];
}

HT_INLINE void ht_add_votes(const ht_forest_problem* p, const uint32_t* reached, ht_index count,
                            float* totals) {
  for (ht_index column = 0; column < p->width; column += HT_LANES) {
    const ht_index lanes = ht_block_size(column, HT_LANES, p->width);
    ht_vec sum = ht_vsplat(0);
    for (ht_index i = 0; i < count; ++i) {
      const ht_index leaf = (ht_index)ht_table_entry(p->leaves, p->leaf_bytes, reached[i]);
      const float* vote = p->weights + leaf * p->width + column;
      sum += p->width == 1 ? ht_vsplat(*vote) : ht_vload_n(vote, lanes);
    }
    ht_vstore_n(totals + column, ht_vload_n(totals + column, lanes) + sum, lanes);
  }
}

/* Scratch holds two positions for each tree of a block, and a row of the result. */
HT_INLINE void ht_forest(const ht_forest_problem* p, ht_index begin, ht_index end, void* scratch,
                         ht_epilogue epilogue, const void* epilogue_args) {
  const ht_index targets = p->groups * p->width;
  uint32_t* const walking = (uint32_t*)scratch;
  uint32_t* const reached = walking + p->tree_block;
  float* const totals = (float*)(reached + p->tree_block);
  for (ht_index row = begin; row < end; ++row) {
    for (ht_index i = 0; i < targets; ++i) totals[i] = 0;
    HT_NO_UNROLL
    for (ht_index group = 0; group < p->groups; ++group) {
      HT_NO_UNROLL
      for (ht_index tree = 0; tree < p->trees; tree += p->tree_block) {
        const ht_index count = ht_block_size(tree, p->tree_block, p->trees);
        ht_walk_trees(p, p->rows + row * p->row_stride, group * p->trees + tree, count, walking,
                      reached);
        ht_add_votes(p, reached, count, totals + group);
      }
    }
    HT_NO_UNROLL
    for (ht_index column = 0; column < targets; column += HT_LANES) {
      const ht_index lanes = ht_block_size(column, HT_LANES, targets);
      epilogue(epilogue_args, row, column, lanes, ht_vload_n(totals + column, lanes));
    }
  }
}

HT_TARGET_END

#endif
