/* Vectors of integers of up to 32 bits. Whatever its type, each takes one lane of an ht_ivec. */
#ifndef HT_INTEGER_VECTOR_H
#define HT_INTEGER_VECTOR_H

#include "vector.h"

HT_TARGET_BEGIN

HT_INLINE ht_ivec ht_isplat(int32_t x) { return (ht_ivec){0} + x; }

HT_INLINE ht_ivec ht_iselect(ht_ivec mask, ht_ivec a, ht_ivec b) {
  return (mask & a) | (~mask & b);
}

HT_INLINE ht_ivec ht_imin(ht_ivec a, ht_ivec b) { return ht_iselect(a < b, a, b); }
HT_INLINE ht_ivec ht_imax(ht_ivec a, ht_ivec b) { return ht_iselect(a > b, a, b); }

/* These wrap. */
HT_INLINE ht_ivec ht_iadd(ht_ivec a, ht_ivec b) { return (ht_ivec)((ht_uvec)a + (ht_uvec)b); }
HT_INLINE ht_ivec ht_isub(ht_ivec a, ht_ivec b) { return (ht_ivec)((ht_uvec)a - (ht_uvec)b); }
HT_INLINE ht_ivec ht_imul(ht_ivec a, ht_ivec b) { return (ht_ivec)((ht_uvec)a * (ht_uvec)b); }

HT_INLINE ht_vec ht_vfrom_integers(ht_ivec x) { return __builtin_convertvector(x, ht_vec); }

/* Truncates and saturates, and NaN gives 0. */
HT_INLINE ht_ivec ht_ifrom_floats(ht_vec x, int32_t lowest, int32_t highest) {
  const ht_ivec too_high = x >= (float)highest;
  const ht_vec within =
      ht_vselect(x < (float)highest, ht_vat_least(x, ht_vsplat((float)lowest)), ht_vsplat(0));
  return ht_iselect(too_high, ht_isplat(highest), __builtin_convertvector(within, ht_ivec));
}

/* Loads and stores of `count` lanes, as in vector.h, and the wrapping conversion to the type. */
#define HT_DEFINE_INTEGER_LANES(name, type)                                                       \
  typedef type ht_##name##_lanes                                                                  \
      __attribute__((vector_size(HT_LANES * sizeof(type)), aligned(1), may_alias));               \
                                                                                                  \
  HT_INLINE ht_ivec ht_iload_##name(const type p[], ht_index count) {                             \
    ht_ivec v = {0};                                                                              \
    if (count == HT_LANES) return __builtin_convertvector(*(const ht_##name##_lanes*)p, ht_ivec); \
    for (ht_index lane = 0; lane < count; ++lane) v[lane] = (int32_t)p[lane];                     \
    return v;                                                                                     \
  }                                                                                               \
                                                                                                  \
  HT_INLINE void ht_istore_##name(type p[], ht_ivec v, ht_index count) {                          \
    if (count == HT_LANES) {                                                                      \
      *(ht_##name##_lanes*)p = __builtin_convertvector(v, ht_##name##_lanes);                     \
    } else {                                                                                      \
      for (ht_index lane = 0; lane < count; ++lane) p[lane] = (type)v[lane];                      \
    }                                                                                             \
  }                                                                                               \
                                                                                                  \
  HT_INLINE ht_ivec ht_iwrap_##name(ht_ivec v) {                                                  \
    return __builtin_convertvector(__builtin_convertvector(v, ht_##name##_lanes), ht_ivec);       \
  }
HT_DEFINE_INTEGER_LANES(i8, int8_t)
HT_DEFINE_INTEGER_LANES(u8, uint8_t)
HT_DEFINE_INTEGER_LANES(i16, int16_t)
HT_DEFINE_INTEGER_LANES(u16, uint16_t)
HT_DEFINE_INTEGER_LANES(i32, int32_t)

#ifndef HT_ISA_HAS_DOT_PAIRS
/* Each lane holds two int16, and gives the sum of their two products. */
HT_INLINE ht_ivec ht_idot_pairs(ht_ivec a, ht_ivec b) {
  const ht_ivec low_a = (ht_ivec)((ht_uvec)a << 16) >> 16,
                low_b = (ht_ivec)((ht_uvec)b << 16) >> 16;
  return ht_iadd(low_a * low_b, (a >> 16) * (b >> 16));
}
#endif

HT_TARGET_END

#endif
