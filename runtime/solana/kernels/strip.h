/* The tiles of a product, and how their activations are laid out.
 *
 * Every product is a convolution. A tile computes some neighbouring pixels of one line of the
 * result, its rows, for a block of the filters, its columns, over a slice of the channels. It first
 * copies the cells under those pixels to a strip, in which the window of each is contiguous:
 *
 *     strip[place along the line][tap][channel]
 *
 * The taps are the cells of the window across the line. Windows that overlap along the line share
 * their places, so a 3x3 convolution copies three cells for each pixel, and not nine. Where they
 * cannot, as with a dilation, each pixel has one place, and all cells of the window are taps. */
#ifndef HT_SOLANA_KERNELS_STRIP_H
#define HT_SOLANA_KERNELS_STRIP_H

#include "solana/registers.h"

/* Tap j of output i is input i * stride + j * dilation - padding. */
typedef struct {
  uint32_t inputs, outputs, taps, stride, dilation;
  int32_t padding;
} ht_axis;

/* Strides are in bytes, but for those of its axes. */
typedef struct {
  ht_axis line;
  ht_axis across[2]; /* From the inside out. */
  uint32_t axes_across, taps;
  uint32_t place_step;                  /* In inputs along the line. */
  uint32_t cell_bytes, cell_word_bytes; /* The second is the first, rounded down to words. */
  uint32_t other_taps_bytes;            /* Of a place, beside one cell. */
  uint32_t groups, channels, columns;   /* The last two are those of one group. */
  uint32_t slices, slice_channels;      /* The last slice overlaps the one before it, if need be. */
  uint32_t pieces, piece_rows;          /* Of a line. */
  uint32_t blocks, block_columns, last_block_columns;
  uint32_t window_bytes, row_stride; /* Of the windows in the strip. */
  uint32_t input_pixel_stride, input_group_stride;
  uint32_t output_pixel_stride, output_group_stride, output_block_stride;
  uint32_t weights_slice_stride, weights_block_stride;
} ht_packed_problem;

typedef struct {
  const ht_packed_problem* problem;
  const int16_t* input;
  const uint8_t* weights;
  void* output;
  void* scratch; /* A total for each row of a piece, the strip, and room for one more place. */

  /* What remains of the tile at hand. */
  const uint8_t* panel;
  uint8_t* results;
  ht_index columns;
  uint64_t rows;
  uint64_t adds; /* To the results of earlier slices. */
  uint8_t* strip;
  uint64_t strip_bytes;
} ht_packed_job;

/* A load extends with zeros, and extending a sign takes two more instructions. So the routines
 * multiply 16-bit numbers with this added, which is one exclusive or, and correct the sums. */
#define HT_EXCESS 0x8000
#define HT_FOUR_EXCESSES (HT_EXCESS * UINT64_C(0x0001000100010001))

/* Copies one tap to each place, with the activations' excess. `from` is the line that it lies on,
 * of which the cells from `x` on are wanted, and those below `limit` exist. */
HT_SHARED void ht_copy_tap(const ht_packed_job* job, uint8_t* to, const uint8_t* from, uint64_t x,
                           uint64_t limit) {
  const ht_packed_problem* p = job->problem;
  const uint8_t* const end = to + job->strip_bytes;
  HT_ROLLED
  do {
    const uint8_t* const cell_end = to + p->cell_bytes;
    if (x < limit) {
      const uint8_t* cell = from + x * p->input_pixel_stride;
      const uint8_t* const words_end = to + p->cell_word_bytes;
      HT_ROLLED
      while (to < words_end) {
        *(ht_loose_word*)to = *(const ht_loose_word*)cell ^ HT_FOUR_EXCESSES;
        to += 8, cell += 8;
        HT_PIN(to);
      }
      HT_ROLLED
      while (to < cell_end) {
        *(uint16_t*)to = *(const uint16_t*)cell ^ HT_EXCESS;
        to += 2, cell += 2;
        HT_PIN(to);
      }
    } else {
      HT_ROLLED
      do {
        *(uint16_t*)to = HT_EXCESS;
        to += 2;
        HT_PIN(to);
      } while (to < cell_end);
    }
    to += p->other_taps_bytes;
    x += p->place_step;
  } while (to < end);
}

/* Takes the innermost index out of a number that holds several. */
HT_INLINE uint64_t ht_take_index(uint64_t* number, uint64_t extent) {
  HT_PIN(extent); /* Or LLVM divides in 32 bits, which takes longer here. */
  const uint64_t index = *number % extent;
  *number /= extent;
  return index;
}

/* The input under a tap, whose index along this axis it takes. A position before the start of the
 * axis wraps round, and so lies beyond its end. */
HT_INLINE uint64_t ht_position(const ht_axis* axis, uint64_t output, uint64_t* tap) {
  return output * axis->stride + ht_take_index(tap, axis->taps) * axis->dilation -
         (uint64_t)axis->padding;
}

/* Fills the strip for the rows that start at pixel `first` of a line of the result. */
HT_SHARED void ht_fill_strip(const ht_packed_job* job, const uint8_t* input, uint64_t line,
                             uint64_t first) {
  const ht_packed_problem* p = job->problem;
  uint64_t tap = 0;
  HT_ROLLED
  do {
    uint64_t outer_line = line, outer_tap = tap;
    const uint64_t x = ht_position(&p->line, first, &outer_tap);
    uint64_t limit = p->line.inputs, start = 0, step = limit;
    HT_ROLLED
    for (const ht_axis* axis = p->across; axis != p->across + p->axes_across; ++axis) {
      const uint64_t at = ht_position(axis, ht_take_index(&outer_line, axis->outputs), &outer_tap);
      if (at < axis->inputs) {
        start += at * step;
      } else {
        limit = 0;
      }
      step *= axis->inputs;
    }
    start += outer_line * step;
    ht_copy_tap(job, job->strip + tap * p->cell_bytes, input + start * p->input_pixel_stride, x,
                limit);
  } while (++tap != p->taps);
}

HT_INLINE uint64_t ht_first_channel(const ht_packed_problem* p, uint64_t slice) {
  const uint64_t first = slice * p->slice_channels;
  const uint64_t last = (uint64_t)p->channels - p->slice_channels;
  return first < last ? first : last;
}

/* Finds the first block that a call computes of some rows, and fills their strip. */
HT_SHARED void ht_open_rows(ht_packed_job* job, uint64_t line, uint64_t block) {
  const ht_packed_problem* p = job->problem;
  const uint64_t slice = ht_take_index(&line, p->slices);
  job->adds = slice;
  const uint64_t group = ht_take_index(&line, p->groups);
  job->panel = job->weights + (group * p->slices + slice) * p->weights_slice_stride +
               block * p->weights_block_stride;
  const uint64_t first = ht_take_index(&line, p->pieces) * p->piece_rows;
  job->results = (uint8_t*)job->output + (line * p->line.outputs + first) * p->output_pixel_stride +
                 group * p->output_group_stride + block * p->output_block_stride;
  job->rows = (uint64_t)ht_min(p->piece_rows, (ht_index)(p->line.outputs - first));
  job->strip = (uint8_t*)((uint64_t*)job->scratch + p->piece_rows);
  job->strip_bytes = (job->rows - 1) * p->row_stride + p->window_bytes;
  const int16_t* input = job->input + ht_first_channel(p, slice);
  ht_fill_strip(job, (const uint8_t*)input + group * p->input_group_stride, line, first);
}

/* Makes `tile` the tile at hand, in a call that starts at `begin`, and says whether it has new
 * rows. If not, it goes on where the block before it ended. */
HT_SHARED ht_index ht_open_tile(ht_packed_job* job, ht_index tile, ht_index begin) {
  const ht_packed_problem* p = job->problem;
  uint64_t rows = (uint64_t)tile;
  const uint64_t block = ht_take_index(&rows, p->blocks);
  job->columns = block + 1 == p->blocks ? p->last_block_columns : p->block_columns;
  if (block != 0 && tile != begin) return 0;
  ht_open_rows(job, rows, block);
  return 1;
}

/* Adds up the window of each row, for weights that have an excess too. */
HT_SHARED void ht_total_windows(const ht_packed_job* job) {
  enum { steps = 16 };
  const ht_packed_problem* p = job->problem;
  const uint64_t depth = p->window_bytes / 2;
  for (uint64_t row = 0; row < job->rows; ++row) {
    const uint16_t* x = (const uint16_t*)(job->strip + row * p->row_stride);
    const uint16_t *const end = x + depth, *const whole = end - depth % steps;
    uint64_t total = 0;
    HT_ROLLED
    while (x < whole) {
      HT_WRITTEN_OUT
      for (int k = 0; k < steps; ++k) total += x[k];
      x += steps;
      HT_PIN(x);
    }
    HT_ROLLED
    for (; x != end; ++x) total += *x;
    ((uint64_t*)job->scratch)[row] = total;
  }
}

#endif
