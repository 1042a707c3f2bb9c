/* A float's bits, and its abs, min and max. The last two pass NaN on. */
#ifndef HT_FLOATS_H
#define HT_FLOATS_H

#include "base.h"

#define HT_DEFINE_FLOAT(f, F, Bits)                                                           \
  typedef union {                                                                             \
    F value;                                                                                  \
    Bits bits;                                                                                \
  } ht_##f##_view;                                                                            \
  HT_INLINE Bits ht_bits_of_##f(F x) { return (ht_##f##_view){x}.bits; }                      \
  HT_INLINE F ht_##f##_of_bits(Bits b) { return (ht_##f##_view){.bits = b}.value; }           \
  HT_INLINE F ht_abs_##f(F x) { return ht_##f##_of_bits(ht_bits_of_##f(x) & (Bits)-1 >> 1); } \
  HT_INLINE F ht_min_##f(F a, F b) { return a < b || a != a ? a : b; }                        \
  HT_INLINE F ht_max_##f(F a, F b) { return a > b || a != a ? a : b; }

HT_DEFINE_FLOAT(f32, float, uint32_t)
HT_DEFINE_FLOAT(f64, double, uint64_t)

#endif
