/* Runs a chain of convolutions together, a band of rows at a time. Each result but the last is then
 * never whole: a window in the scratch holds the part that the next stage is reading, and stays in
 * the cache. Every element is computed just as if its kernel ran alone. */
#ifndef HT_KERNELS_BANDS_H
#define HT_KERNELS_BANDS_H

#include "hardtack.h"
#include "kernels/blocks.h"

HT_TARGET_BEGIN

typedef struct {
  hardtack_kernel kernel;
  const void* args;
  /* Those of `args` that are to point at windows. */
  const float** input;
  float** output;
  ht_index pixels, channels; /* Of the result. */
  ht_index block, tiles;     /* Each block of so many pixels of the result is so many tiles. */
  /* If `reach` is 0, a pixel reads one pixel. Otherwise a block is a row, and reads that many. */
  ht_index reach, stride, padding, height, width, out_height;
  ht_index room; /* Pixels in the window. */
  ht_index scratch_bytes;

  float* window;
  void* scratch;
  ht_index first, last; /* The pixels that the window holds. */
} ht_stage;

/* Where the result would begin, if all of it were around the window. */
HT_INLINE float* ht_virtual_start(const ht_stage* stage) {
  return (float*)((uintptr_t)stage->window -
                  (uintptr_t)stage->first * (uintptr_t)stage->channels * sizeof(float));
}

/* Makes room by dropping the pixels before `first`. */
HT_INLINE void ht_slide_window(ht_stage* stage, ht_index first) {
  const float* from = stage->window + (first - stage->first) * stage->channels;
  const ht_index floats = (stage->last - first) * stage->channels;
  float* to = stage->window;
  ht_index i = 0;
  HT_NO_UNROLL
  for (; i + HT_LANES <= floats; i += HT_LANES) ht_vstore(to + i, ht_vload(from + i));
  HT_NO_UNROLL
  for (; i < floats; ++i) to[i] = from[i];
  stage->first = first;
}

/* Computes one block of a stage, after what it reads of the stages before it. */
HT_SHARED void ht_run_block(ht_stage* stages, int depth, ht_index block) {
  const ht_stage* stage = &stages[depth];
  if (depth > 0) {
    ht_stage* source = &stages[depth - 1];
    ht_index first = block * stage->block, last = ht_min(first + stage->block, stage->pixels);
    if (stage->reach > 0) {
      const ht_index top = block % stage->out_height * stage->stride - stage->padding;
      const ht_index image = block / stage->out_height * stage->height;
      first = (image + ht_max(top, 0)) * stage->width;
      last = (image + ht_min(top + stage->reach, stage->height)) * stage->width;
    }
    if (first < last && (first < source->first || first > source->last)) {
      source->first = source->last = first - first % source->block;
    }
    for (; first < last && source->last < last; source->last += source->block) {
      if (source->last + source->block - source->first > source->room) {
        ht_slide_window(source, first);
      }
      *source->output = ht_virtual_start(source);
      ht_run_block(stages, depth - 1, source->last / source->block);
    }
    *stage->input = ht_virtual_start(source);
  }
  stage->kernel(stage->args, block * stage->tiles, (block + 1) * stage->tiles, stage->scratch);
}

/* The result is cut into `shares`, which are the tiles. Each must first compute again the rows that
 * it has in common with the one before, so there is only one for each thread. */
HT_FUNCTION void ht_run_bands(ht_stage* stages, int count, ht_index shares, ht_index begin,
                              ht_index end, void* scratch) {
  const ht_stage* last = &stages[count - 1];
  const ht_index blocks = ht_ceil_div(last->pixels, last->block);
  const ht_index each = blocks / shares, rest = blocks % shares;
  unsigned char* next = (unsigned char*)scratch;
  for (ht_stage* stage = stages; stage <= last; ++stage) {
    const ht_index window_bytes = stage->room * stage->channels * (ht_index)sizeof(float);
    stage->window = (float*)next;
    stage->scratch = next += ht_round_up(window_bytes, HARDTACK_ALIGNMENT);
    next += ht_round_up(stage->scratch_bytes, HARDTACK_ALIGNMENT);
  }
  for (ht_index block = begin * each + ht_min(begin, rest); block < end * each + ht_min(end, rest);
       ++block) {
    ht_run_block(stages, count - 1, block);
  }
}

HT_TARGET_END

#endif
