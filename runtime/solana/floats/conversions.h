/* Conversions between floats, and to and from integers, as ht_TO_from_FROM(). */
#ifndef HT_SOLANA_FLOATS_CONVERSIONS_H
#define HT_SOLANA_FLOATS_CONVERSIONS_H

#include "solana/floats/format.h"

HT_INLINE uint64_t ht_convert(ht_format to, ht_format from, uint64_t x) {
  const uint64_t sign = ht_sign_mask_of(from, x) & ht_sign_bit(to);
  if (ht_is_nan(from, x)) return sign | ht_nan(to);
  if (ht_size_of(from, x) == ht_infinity(from)) return sign | ht_infinity(to);
  return sign | ht_pack(to, ht_significand(from, x), ht_exponent(from, x));
}

#define HT_DEFINE_CONVERSION(to, To, from, From)                \
  HT_SHARED To ht_##to##_from_##from(From x) {                  \
    return (To)ht_convert(HT_FORMAT_##to, HT_FORMAT_##from, x); \
  }

HT_DEFINE_CONVERSION(f64, uint64_t, f32, uint32_t)
HT_DEFINE_CONVERSION(f32, uint32_t, f64, uint64_t)
HT_DEFINE_CONVERSION(f32, uint32_t, f16, uint16_t)
HT_DEFINE_CONVERSION(f16, uint16_t, f32, uint32_t)

/* A bf16 is the high half of an f32. */

HT_INLINE uint32_t ht_f32_from_bf16(uint16_t x) { return (uint32_t)x << 16; }

HT_INLINE uint16_t ht_bf16_from_f32(uint32_t x) {
  return (uint16_t)(ht_is_nan(HT_FORMAT_f32, x) ? x >> 16 | 0x40 : ht_shift_rounding(x, 16));
}

/* The size of the float nearest to n. This is the only conversion in an integer model, and is done
 * for each of its outputs, so it leaves out what ht_nearest() does for the ends of the range. */
HT_INLINE uint64_t ht_nearest_to_whole(ht_format f, uint64_t n) {
  if (n == 0) return 0;
  const int64_t zeros = ht_count_zeros(ht_opaque(n));
  const uint64_t aligned = n << zeros, digits = ht_opaque(aligned >> (63 - f.fraction_bits));
  const uint64_t size =
      ht_opaque(((uint64_t)(62 + ht_bias(f) - zeros) << f.fraction_bits) + digits);
  /* An odd result makes a tie more than half. */
  const uint64_t dropped = aligned << (f.fraction_bits + 1) | (digits & 1);
  return dropped > ht_bit(63) ? ht_opaque(size + 1) : size;
}

/* The whole part of |x|, or `limit` if that is less. NaN gives 0. */
HT_INLINE uint64_t ht_whole_part(ht_format f, uint64_t x, uint64_t limit) {
  const uint64_t size = ht_size_of(f, x);
  if (size < ht_one(f) || size > ht_infinity(f)) return 0;
  const uint64_t power = (size - ht_one(f)) >> f.fraction_bits;
  if (power > 63) return limit;
  return ht_min_u64((size << (63 - f.fraction_bits) | ht_bit(63)) >> (63 - power), limit);
}

/* To an integer, a float is truncated and saturates. */
#define HT_DEFINE_CASTS(f, F, width)                                                        \
  HT_INLINE F ht_##f##_from_i##width(int##width##_t x) { return ht_##f##_from_signed(x); }  \
  HT_INLINE F ht_##f##_from_u##width(uint##width##_t x) { return (F)ht_nearest_##f(x, 0); } \
  HT_INLINE int##width##_t ht_i##width##_from_##f(F x) {                                    \
    return (int##width##_t)ht_signed_from_##f(x, INT##width##_MAX);                         \
  }                                                                                         \
  HT_INLINE uint##width##_t ht_u##width##_from_##f(F x) {                                   \
    return (uint##width##_t)ht_unsigned_from_##f(x, UINT##width##_MAX);                     \
  }

#define HT_DEFINE_ALL_CASTS(f, F)                                                                \
  HT_SHARED F ht_##f##_from_signed(int64_t x) {                                                  \
    const uint64_t sign = ht_sign_mask(x) & ht_sign_bit(HT_FORMAT_##f);                          \
    return (F)(sign | ht_nearest_to_whole(HT_FORMAT_##f, ht_magnitude(x)));                      \
  }                                                                                              \
  HT_SHARED int64_t ht_signed_from_##f(F x, uint64_t highest) {                                  \
    const uint64_t negative = ht_sign_mask_of(HT_FORMAT_##f, x);                                 \
    return (int64_t)ht_negate_if(ht_whole_part(HT_FORMAT_##f, x, highest - negative), negative); \
  }                                                                                              \
  HT_SHARED uint64_t ht_unsigned_from_##f(F x, uint64_t highest) {                               \
    return ht_sign_of(HT_FORMAT_##f, x) ? 0 : ht_whole_part(HT_FORMAT_##f, x, highest);          \
  }                                                                                              \
  HT_INLINE F ht_##f##_from_bool(uint8_t x) { return (F)(x * ht_one(HT_FORMAT_##f)); }           \
  HT_INLINE uint8_t ht_bool_from_##f(F x) { return ht_size_of(HT_FORMAT_##f, x) != 0; }          \
  HT_DEFINE_CASTS(f, F, 8)                                                                       \
  HT_DEFINE_CASTS(f, F, 16)                                                                      \
  HT_DEFINE_CASTS(f, F, 32)                                                                      \
  HT_DEFINE_CASTS(f, F, 64)

HT_DEFINE_ALL_CASTS(f32, uint32_t)
HT_DEFINE_ALL_CASTS(f64, uint64_t)

#endif
