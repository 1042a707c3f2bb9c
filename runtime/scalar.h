/* Operations on single elements for which C has no operator, or one that is not always defined. */
#ifndef HT_SCALAR_H
#define HT_SCALAR_H

#include "floats.h"
#include "integers.h"

/* An f16 is held as its bits. Narrowing rounds to nearest, ties to even. */

HT_INLINE float ht_f32_from_f16(uint16_t x) {
  const uint32_t size = x & 0x7fff, sign = (uint32_t)(x & 0x8000) << 16;
  if (size < 0x400) return ht_f32_of_bits(sign | ht_bits_of_f32((float)size * 0x1p-24f));
  if (size >= 0x7c00) return ht_f32_of_bits(sign | (size == 0x7c00 ? 0x7f800000 : 0x7fc00000));
  return ht_f32_of_bits(sign | ((size << 13) + ((127 - 15) << 23)));
}

HT_INLINE uint16_t ht_f16_from_f32(float x) {
  const float size = ht_abs_f32(x);
  const uint32_t bits = ht_bits_of_f32(size), sign = ht_bits_of_f32(x) >> 16 & 0x8000;
  /* The last place of 0.5 is that of the denormals, so the addition rounds as they do. */
  if (size < 0x1p-14f) return (uint16_t)(sign | (ht_bits_of_f32(size + 0.5f) & 0x7ff));
  if (!(size < 65520.0f)) return (uint16_t)(sign | (x != x ? 0x7e00 : 0x7c00));
  return (uint16_t)(sign | (bits - ((127 - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13);
}

#endif
