/* Weights that stay small in memory, and how they become floats.
 *
 * They lie in panels, as float weights do, but each 32-bit word holds several steps along the
 * depth, the first in its lowest bits: [panel][depth / steps in a word][HT_PANEL]. Shifts and masks
 * then widen a vector of them, which every instruction set does well. */
#ifndef HT_KERNELS_WEIGHT_WORDS_H
#define HT_KERNELS_WEIGHT_WORDS_H

#include "kernels/blocks.h"

HT_TARGET_BEGIN

/* As WeightFormat in the compiler. The integers are signed, and the f16 are finite. */
enum { HT_WEIGHTS_F32, HT_WEIGHTS_F16, HT_WEIGHTS_BF16, HT_WEIGHTS_I8, HT_WEIGHTS_I4 };

#define HT_MAX_WORD_STEPS 8

/* An integer stands for (itself - zero point) * scale. Those two are [panel][block][HT_PANEL]. */
typedef struct {
  const float* words;
  const float *scales, *zero_points;
  ht_index format, has_zero_points;
  ht_index depth, columns;
  ht_index block; /* Steps that share a scale: all of them, or whole words. */
} ht_weights;

HT_INLINE int ht_has_scales(const ht_weights* w) { return w->format >= HT_WEIGHTS_I8; }

HT_INLINE ht_index ht_word_steps(const ht_weights* w) {
  if (ht_has_scales(w)) return w->format == HT_WEIGHTS_I8 ? 4 : 8;
  return w->format == HT_WEIGHTS_F32 ? 1 : 2;
}

HT_INLINE ht_index ht_words_in_panel(const ht_weights* w) {
  return ht_ceil_div(w->depth, ht_word_steps(w)) * HT_PANEL;
}

/* Where a panel's scales and zero points are, for the block that holds step `k`. */
HT_INLINE ht_index ht_block_at(const ht_weights* w, ht_index panel, ht_index k) {
  return (panel * ht_ceil_div(w->depth, w->block) + k / w->block) * HT_PANEL;
}

/* From the high half of each lane. No denormal float arises, which some cores flush and others
 * take long over. Read as if it were normal, a denormal f16 comes out as half of itself plus 2^-15,
 * and only there does undoing that give less. */
HT_INLINE ht_vec ht_widen_f16(ht_uvec bits) {
  const ht_vec as_normal = (ht_vec)((bits >> 3 & 0x0fffe000) + ((127 - 15) << 23));
  const ht_vec size =
      ht_vat_most(ht_vfma(as_normal, ht_vsplat(2), ht_vsplat(-0x1p-14f)), as_normal);
  return (ht_vec)((ht_uvec)size | (bits & 0x80000000));
}

/* An integer is read at the top of its lane, where it needs no sign extension: one shuffle puts a
 * byte there. This is what its lowest bit is then worth. */
HT_INLINE float ht_integer_unit(const ht_weights* w) {
  return w->format == HT_WEIGHTS_I8 ? 0x1p24f : 0x1p28f;
}

/* What ht_widen() leaves to be multiplied by. `parameters` is from ht_block_at(). */
HT_INLINE ht_vec ht_scale(const ht_weights* w, ht_index parameters) {
  if (!ht_has_scales(w)) return ht_vsplat(1);
  return ht_vload(w->scales + parameters) * (1 / ht_integer_unit(w));
}

/* One step of a vector of words. */
HT_INLINE ht_vec ht_widen(const ht_weights* w, ht_vec words, ht_index step, ht_index parameters) {
  const int bits = 32 / (int)ht_word_steps(w);
  const ht_uvec on_top = (ht_uvec)words << (32 - bits - (int)step * bits);
  if (w->format == HT_WEIGHTS_F32) return words;
  if (w->format == HT_WEIGHTS_F16) return ht_widen_f16(on_top);
  if (w->format == HT_WEIGHTS_BF16) return (ht_vec)(on_top & 0xffff0000);
  const ht_vec whole = __builtin_convertvector((ht_ivec)(on_top & ~0u << (32 - bits)), ht_vec);
  if (!w->has_zero_points) return whole;
  return whole - ht_vload(w->zero_points + parameters) * ht_integer_unit(w);
}

/* Writes a panel as floats, and may write on to the end of its last word. */
HT_INLINE void ht_widen_panel(float* to, const ht_weights* w, ht_index panel) {
  const ht_index steps = ht_word_steps(w);
  const float* from = w->words + panel * ht_words_in_panel(w);
  HT_NO_UNROLL
  for (ht_index k = 0; k < w->depth; k += steps, from += HT_PANEL, to += steps * HT_PANEL) {
    const ht_index parameters = ht_block_at(w, panel, k);
    for (ht_index column = 0; column < HT_PANEL; column += HT_LANES) {
      const ht_vec words = ht_vload(from + column);
      const ht_vec scale = ht_scale(w, parameters + column);
      HT_UNROLL
      for (ht_index step = 0; step < HT_MAX_WORD_STEPS; ++step) {
        if (step >= steps) continue;
        ht_vstore(to + step * HT_PANEL + column,
                  ht_widen(w, words, step, parameters + column) * scale);
      }
    }
  }
}

HT_TARGET_END

#endif
