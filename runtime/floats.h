/* A float's bits, its abs, min and max, of which the last two pass NaN on, and its upper half. */
#ifndef HT_FLOATS_H
#define HT_FLOATS_H

#include "base.h"

#define HT_DEFINE_FLOAT(f, F, Bits)                                                           \
  typedef union {                                                                             \
    F value;                                                                                  \
    Bits bits;                                                                                \
  } ht_##f##_view;                                                                            \
  HT_SCALAR Bits ht_bits_of_##f(F x) {                                                        \
    ht_##f##_view view;                                                                       \
    view.value = x;                                                                           \
    return view.bits;                                                                         \
  }                                                                                           \
  HT_SCALAR F ht_##f##_of_bits(Bits b) {                                                      \
    ht_##f##_view view;                                                                       \
    view.bits = b;                                                                            \
    return view.value;                                                                        \
  }                                                                                           \
  HT_SCALAR F ht_abs_##f(F x) { return ht_##f##_of_bits(ht_bits_of_##f(x) & (Bits)-1 >> 1); } \
  HT_SCALAR F ht_min_##f(F a, F b) { return a < b || a != a ? a : b; }                        \
  HT_SCALAR F ht_max_##f(F a, F b) { return a > b || a != a ? a : b; }

HT_DEFINE_FLOAT(f32, float, uint32_t)
HT_DEFINE_FLOAT(f64, double, uint64_t)

/* A bf16 is held as its bits. Narrowing rounds to nearest, ties to even. */

HT_SCALAR float ht_f32_from_bf16(uint16_t x) { return ht_f32_of_bits((uint32_t)x << 16); }

HT_SCALAR uint16_t ht_bf16_from_f32(float x) {
  const uint32_t bits = ht_bits_of_f32(x);
  return (uint16_t)((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#endif
