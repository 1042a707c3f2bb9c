/* Vectors of integers of up to 32 bits. Whatever its type, each takes one lane of an ht_ivec. */
#ifndef HT_INTEGER_VECTOR_H
#define HT_INTEGER_VECTOR_H

#include "vector.h"

HT_INLINE int32_t ht_byte_at(const void* bytes, ht_index at, ht_index is_signed) {
  return is_signed ? ((const int8_t*)bytes)[at] : ((const uint8_t*)bytes)[at];
}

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
#if defined(HT_ISA_HAS_TRUNCATION) && defined(__clang__)
  /* Before a store of bytes, Clang makes these bounds part of instructions that it needs anyway. */
  if (lowest == 0) {
    const ht_ivec whole = ht_itruncate(ht_vat_most(x, ht_vsplat((float)highest)));
    return ht_imin(ht_imax(whole, ht_isplat(0)), ht_isplat(highest));
  }
#endif
  const ht_vec from_lowest =
      lowest == 0 ? (ht_vec)((ht_ivec)x & (x > 0.0f))
                  : ht_vat_least((ht_vec)((ht_ivec)x & (x == x)), ht_vsplat((float)lowest));
  if (highest < INT32_MAX)
    return __builtin_convertvector(ht_vat_most(from_lowest, ht_vsplat((float)highest)), ht_ivec);
  /* No float is that bound. */
  const ht_ivec too_high = x >= (float)highest;
  return ht_iselect(too_high, ht_isplat(highest),
                    __builtin_convertvector((ht_vec)((ht_ivec)from_lowest & ~too_high), ht_ivec));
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

/* sum + ht_idot_pairs(a, b), for a sum that is to stay in its register. */
HT_INLINE ht_ivec ht_iaccumulate_pairs(ht_ivec sum, ht_ivec a, ht_ivec b) {
#if defined(__x86_64__) && defined(HT_ISA_HAS_DOT_PAIRS) && HT_LANES > 4
  /* Left to itself, a compiler first makes many products, and has no registers for them. */
  ht_ivec products;
  __asm__("vpmaddwd {%3, %2, %1|%1, %2, %3}\nvpaddd {%1, %0, %0|%0, %0, %1}"
          : "+v"(sum), "=&v"(products)
          : "v"(a), "v"(b));
  return sum;
#else
  return ht_iadd(sum, ht_idot_pairs(a, b));
#endif
}

#ifndef HT_ISA_HAS_MIXED_QUADS
/* Each lane holds four bytes, and the sum gains their four products. */
HT_INLINE ht_ivec ht_idot_mixed_quads(ht_ivec sum, ht_ivec unsigned_bytes, ht_ivec signed_bytes) {
  for (int bit = 0; bit < 32; bit += 8) {
    const ht_ivec weight = (ht_ivec)((ht_uvec)signed_bytes << (24 - bit)) >> 24;
    sum = ht_iadd(sum, (unsigned_bytes >> bit & 0xff) * weight);
  }
  return sum;
}
#endif

HT_TARGET_END

#endif
