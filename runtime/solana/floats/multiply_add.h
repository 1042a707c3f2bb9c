/* The f32 product and sum, which are nearly all that a model in floats does. A program is charged
 * for the longest path, so each rare case has a path of its own that skips what cannot happen on
 * it, and none is much longer than the common one. */
#ifndef HT_SOLANA_FLOATS_MULTIPLY_ADD_H
#define HT_SOLANA_FLOATS_MULTIPLY_ADD_H

#include "solana/floats/format.h"

enum {
  HT_F32_IMPLICIT = 1 << 23,
  HT_F32_FRACTION = HT_F32_IMPLICIT - 1,
  HT_F32_SIZE = 0x7fffffff,
  HT_F32_INFINITY = 0x7f800000,
  HT_F32_NAN = 0x7fc00000
};

/* The sign bit. Widening it for ht_opaque() would take an instruction more. */
HT_INLINE uint32_t ht_f32_sign(uint32_t x) {
  x &= ~(uint32_t)HT_F32_SIZE;
  HT_HIDE(x);
  return x;
}

/* For when an operand is infinite or NaN. */
HT_INLINE uint64_t ht_unbounded_product(uint64_t size_a, uint64_t size_b) {
  return size_a == 0 || size_b == 0 ? HT_F32_NAN : ht_max_u64(size_a, size_b);
}

/* The size of a product, from its operands' exponent fields and fractions. */
HT_INLINE uint64_t ht_product_size(uint64_t field_a, uint64_t a, uint64_t field_b, uint64_t b) {
  if (field_a == 255 || field_b == 255)
    return ht_unbounded_product(field_a << 23 | a, field_b << 23 | b);
  int64_t zeros, field;
  uint64_t product;
  if (field_a != 0 && field_b != 0) {
    product = ht_opaque((a | HT_F32_IMPLICIT) * (b | HT_F32_IMPLICIT));
    zeros = (int64_t)(product >> 47 ^ 1);
    field = (int64_t)ht_opaque(field_a + field_b - 127);
  } else {
    /* If both are subnormal this is wrong, but the result is 0 all the same. */
    if (field_a == 0)
      b = ht_opaque(b | HT_F32_IMPLICIT);
    else
      a = ht_opaque(a | HT_F32_IMPLICIT);
    product = ht_opaque(a * b);
    if (product == 0) return 0;
    zeros = ht_add_zeros_of_24(1, ht_opaque(product >> 23));
    field = (int64_t)ht_opaque(field_a + field_b - 126);
  }
  /* The product now has 48 bits, and its leading one adds 1 to the field. */
  product <<= zeros;
  field -= zeros;
  if (field < 0) return ht_shift_rounding_by(product, 24 - field);
  if (field > 253) return HT_F32_INFINITY;
  return ((uint64_t)field << 23) + ht_shift_rounding(product, 24);
}

HT_SHARED uint32_t ht_mul_f32(uint32_t a, uint32_t b) {
  const uint32_t sign = ht_f32_sign(a ^ b);
  const uint64_t field_a = ht_opaque(a >> 23 & 255), field_b = ht_opaque(b >> 23 & 255);
  return sign | (uint32_t)ht_product_size(field_a, ht_opaque(a & HT_F32_FRACTION), field_b,
                                          ht_opaque(b & HT_F32_FRACTION));
}

/* The difference of sizes that are within a factor of two, which is exact. `gap` is
 * the difference of their bits, and `field` the exponent's of the smaller. */
HT_INLINE uint64_t ht_near_difference(uint64_t large, uint64_t gap, uint64_t field) {
  if (field == 0) return gap;
  /* Beyond the next power of two, each step of the bits is worth two. */
  const uint64_t beyond = ht_opaque(large & HT_F32_FRACTION);
  if (beyond < gap) gap = ht_opaque(gap + beyond);
  const uint64_t zeros = (uint64_t)ht_add_zeros_of_24(0, gap);
  field = ht_opaque(field - 1);
  if (zeros > field) return ht_opaque(gap << field);
  return ((field - zeros) << 23) + (gap << zeros);
}

/* The smaller operand is added to the bits of the larger, with 31 more bits after them. That is
 * right until the sum crosses a power of two, beyond which a step is worth twice or half as much.
 */
HT_INLINE uint64_t ht_far_sum(uint64_t large, uint64_t small, int subtracts) {
  const uint64_t field = ht_opaque(large >> 23), small_field = ht_opaque(small >> 23);
  if (small_field != 0) {
    small = ht_opaque((small & HT_F32_FRACTION) | HT_F32_IMPLICIT);
  } else {
    if (field == 0) return large + small;
    small = ht_opaque(2 * small);
  }
  const int64_t shift = (int64_t)ht_opaque(small_field - field + 31);
  if (shift < 0) return large;
  uint64_t sum = large << 31;
  if (subtracts) {
    const uint64_t power = ht_opaque(field << 54);
    sum = ht_opaque(sum - (small << shift));
    if (sum < power) sum = ht_opaque(2 * sum - power);
  } else {
    const uint64_t next_power = ht_opaque((field + 1) << 54);
    sum = ht_opaque(sum + (small << shift));
    if (sum > next_power) sum = ht_opaque((sum + next_power) >> 1);
    return ht_min_u64(ht_shift_rounding(sum, 31), HT_F32_INFINITY);
  }
  return ht_shift_rounding(sum, 31);
}

HT_SHARED uint32_t ht_add_f32(uint32_t a, uint32_t b) {
  const int64_t signs = (int64_t)ht_opaque((uint64_t)(a ^ b) << 32);
  uint32_t sign = ht_f32_sign(a);
  uint64_t large = ht_opaque(a & HT_F32_SIZE), small = ht_opaque(b & HT_F32_SIZE);
  if (large < small) {
    sign = ht_f32_sign(b);
    small = large;
    large = b & HT_F32_SIZE;
  }
  if (large >= HT_F32_INFINITY)
    return signs < 0 && small == large ? HT_F32_NAN : sign | (uint32_t)large;
  if (signs >= 0) return sign | (uint32_t)ht_far_sum(large, small, 0);
  const uint64_t gap = ht_opaque(large - small);
  if (gap >= HT_F32_IMPLICIT) return sign | (uint32_t)ht_far_sum(large, small, 1);
  return gap == 0 ? 0 : sign | (uint32_t)ht_near_difference(large, gap, ht_opaque(small >> 23));
}

#endif
