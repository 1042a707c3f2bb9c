/* Where the patches of a Winograd convolution lie, and what each point needs of them. */
#ifndef HT_KERNELS_WINOGRAD_PATCHES_H
#define HT_KERNELS_WINOGRAD_PATCHES_H

#include "vector.h"

HT_TARGET_BEGIN

typedef struct {
  const float *input, *weights;
  ht_index batch, height, width, out_height, out_width, channels, filters;
  ht_index image_stride, row_stride, pixel_stride, channel_stride;
  ht_index size_y, stride_y, padding_y, span_y;
  ht_index size_x, stride_x, padding_x, span_x;
  ht_index patch_stride; /* Between the inputs of patches at one point. */
  ht_index patch_block, filter_block;
  ht_index tile_rows, tile_vectors;
  ht_index prefetch;
  ht_index edges_apart; /* Whether patches are numbered by region, or else row by row. */
} ht_conv_winograd_problem;

/* The outputs of a patch, down and across. */
HT_INLINE ht_index ht_side_y(const ht_conv_winograd_problem* p) {
  return p->span_y + 1 - ht_ceil_div(p->size_y, p->stride_y);
}

HT_INLINE ht_index ht_side_x(const ht_conv_winograd_problem* p) {
  return p->span_x + 1 - ht_ceil_div(p->size_x, p->stride_x);
}

/* An image, and a pixel in it. */
typedef struct {
  ht_index image, y, x;
} ht_patch;

/* The last patches of a row or a column may hang over the edge. They then lack the last output,
 * which alone needs the point at infinity. In this order, those that need a point are neighbours.
 */
enum { HT_RIGHT_EDGE, HT_INTERIOR, HT_BOTTOM_EDGE, HT_CORNER };

/* A rectangle of the patches of each image. */
typedef struct {
  ht_index top, left, down, across;
} ht_region;

HT_INLINE ht_region ht_all_patches(const ht_conv_winograd_problem* p) {
  const ht_region all = {0, 0, ht_ceil_div(p->out_height, ht_side_y(p)),
                         ht_ceil_div(p->out_width, ht_side_x(p))};
  return all;
}

HT_INLINE ht_region ht_find_region(const ht_conv_winograd_problem* p, int which) {
  const ht_region all = ht_all_patches(p);
  const ht_index down = p->out_height / ht_side_y(p), across = p->out_width / ht_side_x(p);
  const int bottom = which >= HT_BOTTOM_EDGE, right = which == HT_RIGHT_EDGE || which == HT_CORNER;
  const ht_region region = {bottom ? down : 0, right ? across : 0, bottom ? all.down - down : down,
                            right ? all.across - across : across};
  return region;
}

HT_INLINE ht_index ht_count_patches(const ht_conv_winograd_problem* p, ht_region region) {
  return p->batch * region.down * region.across;
}

/* Gives its first output. */
HT_INLINE ht_patch ht_find_patch(const ht_conv_winograd_problem* p, ht_index number) {
  ht_region region = ht_all_patches(p);
  HT_NO_UNROLL
  for (int which = 0; p->edges_apart && which <= HT_CORNER; ++which) {
    region = ht_find_region(p, which);
    if (number < ht_count_patches(p, region)) break;
    number -= ht_count_patches(p, region);
  }
  const ht_index line = number / region.across;
  const ht_patch patch = {line / region.down, (region.top + line % region.down) * ht_side_y(p),
                          (region.left + number % region.across) * ht_side_x(p)};
  return patch;
}

/* Gives the first input of one phase of a patch. In the even rows the odd columns come first, which
 * puts the phases that ht_depth_at() wants side by side. */
HT_INLINE ht_patch ht_find_phase(const ht_conv_winograd_problem* p, ht_patch patch,
                                 ht_index phase) {
  const ht_index y = phase / p->stride_x, x = (phase % p->stride_x + 1 - y) % p->stride_x;
  const ht_patch first = {patch.image, patch.y * p->stride_y - p->padding_y + y,
                          patch.x * p->stride_x - p->padding_x + x};
  return first;
}

typedef struct {
  ht_index first, count;
} ht_range;

/* The phases and channels that have weights at a point. The weight at infinity, which is the last
 * point of a line, is the last tap, and the odd phase of an odd window lacks that. */
HT_INLINE ht_range ht_depth_at(const ht_conv_winograd_problem* p, ht_index point) {
  const int even_rows = p->size_y % p->stride_y != 0 && point / p->span_x == p->span_y - 1;
  const int even_columns = p->size_x % p->stride_x != 0 && point % p->span_x == p->span_x - 1;
  const ht_index rows = even_rows ? 1 : p->stride_y, columns = even_columns ? 1 : p->stride_x;
  const ht_range range = {even_columns * p->channels, rows * columns * p->channels};
  return range;
}

/* Those of a block of patches that need a point, counted from its first. There may be none. */
HT_INLINE ht_range ht_patches_at(const ht_conv_winograd_problem* p, ht_index point,
                                 ht_range block) {
  const ht_index right = ht_count_patches(p, ht_find_region(p, HT_RIGHT_EDGE));
  const ht_index above = right + ht_count_patches(p, ht_find_region(p, HT_INTERIOR));
  const ht_index bottom = ht_count_patches(p, ht_find_region(p, HT_BOTTOM_EDGE));
  ht_index begin = 0, end = block.count;
  if (p->edges_apart && point % p->span_x == p->span_x - 1) {
    begin = ht_max(begin, right - block.first);
    end = ht_min(end, above + bottom - block.first);
  }
  if (p->edges_apart && point / p->span_x == p->span_y - 1) end = ht_min(end, above - block.first);
  const ht_range range = {begin, end - begin};
  return range;
}

HT_TARGET_END

#endif
