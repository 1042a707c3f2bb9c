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

/* Puts a value in the register that a function returns. A result starts there as its sign, so no
 * path ends by moving it. */
HT_INLINE uint32_t ht_as_result(uint32_t x) {
#ifdef __bpf__
  register uint32_t result __asm__("r0") = x;
  HT_PIN(result);
  x = result;
#endif
  return x;
}

HT_INLINE uint32_t ht_f32_sign(uint32_t x) { return ht_as_result(x & ~(uint32_t)HT_F32_SIZE); }

HT_INLINE uint32_t ht_with_sign(uint32_t sign, uint64_t size) {
  return ht_as_result(sign | (uint32_t)size);
}

/* The product of a size that is infinite or NaN and another. */
HT_INLINE uint32_t ht_unbounded_product(uint32_t sign, uint64_t size_a, uint64_t size_b) {
  return ht_with_sign(sign, size_a == 0 || size_b == 0 ? HT_F32_NAN : ht_max_u64(size_a, size_b));
}

/* `product` has 48 bits, of which `zeros` lead. Its leading one adds 1 to the exponent's field. */
HT_INLINE uint32_t ht_rounded_product(uint32_t sign, uint64_t product, int64_t zeros,
                                      int64_t field) {
  if (zeros > field) {
    const int64_t count = (int64_t)ht_opaque((uint64_t)(24 - field));
    return count > 48 ? sign : ht_with_sign(sign, ht_shift_rounding_by(product, count));
  }
  field = (int64_t)ht_opaque((uint64_t)(field - zeros));
  if (field > 253) return ht_with_sign(sign, HT_F32_INFINITY);
  return ht_with_sign(sign, ((uint64_t)field << 23) + ht_shift_rounding(product << zeros, 24));
}

/* If the other is subnormal too, it has no implicit bit, but the result is 0 all the same. */
HT_INLINE uint32_t ht_product_of_subnormal(uint32_t sign, uint64_t fraction,
                                           uint64_t other_fraction, uint64_t other_field) {
  if (other_field == 255)
    return ht_unbounded_product(sign, fraction, other_fraction | HT_F32_INFINITY);
  if (fraction == 0) return sign;
  const uint64_t product = ht_opaque(fraction * (other_fraction | HT_F32_IMPLICIT));
  const int64_t zeros = ht_add_zeros_of_24(1, ht_opaque(product >> 23));
  return ht_rounded_product(sign, product, zeros, (int64_t)ht_opaque(other_field - 126));
}

HT_SHARED uint32_t ht_mul_f32(uint32_t a, uint32_t b) {
  const uint32_t sign = ht_f32_sign(a ^ b);
  const uint64_t field_a = ht_opaque(a >> 23 & 255), field_b = ht_opaque(b >> 23 & 255);
  const uint64_t fraction_a = ht_opaque(a & HT_F32_FRACTION),
                 fraction_b = ht_opaque(b & HT_F32_FRACTION);
  if (field_a == 0) return ht_product_of_subnormal(sign, fraction_a, fraction_b, field_b);
  if (field_b == 0) return ht_product_of_subnormal(sign, fraction_b, fraction_a, field_a);
  if (field_a == 255 || field_b == 255) {
    return ht_unbounded_product(sign, field_a << 23 | fraction_a, field_b << 23 | fraction_b);
  }
  const uint64_t product =
      ht_opaque((fraction_a | HT_F32_IMPLICIT) * (fraction_b | HT_F32_IMPLICIT));
  return ht_rounded_product(sign, product, (int64_t)(product >> 47 ^ 1),
                            (int64_t)ht_opaque(field_a + field_b - 127));
}

/* The difference of sizes that are within a factor of two, which is exact. `gap` is the difference
 * of their bits. */
HT_INLINE uint32_t ht_near_difference(uint32_t sign, uint64_t large, uint64_t small, uint64_t gap) {
  const int64_t field = (int64_t)ht_opaque((small >> 23) - 1);
  if (field < 0) return ht_with_sign(sign, gap);
  /* Beyond the next power of two, each step of the bits is worth two. */
  const uint64_t beyond = ht_opaque(large & HT_F32_FRACTION);
  if (beyond < gap) gap = ht_opaque(gap + beyond);
  const int64_t zeros = ht_add_zeros_of_24(0, ht_opaque(gap));
  if (zeros > field) return ht_with_sign(sign, gap << field);
  return ht_with_sign(sign, ((uint64_t)(field - zeros) << 23) + (gap << zeros));
}

/* The smaller operand is added to the bits of the larger, with 31 more bits after them. That is
 * right until the sum crosses a power of two, beyond which a step is worth twice or half as much.
 */
HT_INLINE uint32_t ht_far_sum(uint32_t sign, uint64_t large, uint64_t small, int subtracts) {
  const uint64_t field = ht_opaque(large >> 23), small_field = ht_opaque(small >> 23);
  if (small_field != 0) {
    small = ht_opaque((small & HT_F32_FRACTION) | HT_F32_IMPLICIT);
  } else {
    if (!subtracts && field == 0) return ht_with_sign(sign, large + small);
    small = ht_opaque(2 * small);
  }
  const int64_t shift = (int64_t)ht_opaque(small_field - field + 31);
  if (shift < 0) return ht_with_sign(sign, large);
  if (subtracts) {
    const uint64_t power = ht_opaque(field << 54);
    uint64_t sum = ht_opaque((large << 31) - (small << shift));
    if (sum < power) sum = ht_opaque(2 * sum - power);
    return ht_with_sign(sign, ht_shift_rounding(sum, 31));
  }
  const uint64_t next_power = ht_opaque(field + 1) << 54;
  uint64_t sum = ht_opaque((large << 31) + (small << shift));
  if (sum > next_power) {
    if (field == 254) return ht_with_sign(sign, HT_F32_INFINITY);
    sum = ht_opaque((sum + next_power) >> 1);
  }
  return ht_with_sign(sign, ht_shift_rounding(sum, 31));
}

/* `large` and `small` are the sizes of a and b. */
HT_INLINE uint32_t ht_ordered_sum(uint32_t a, uint32_t b, uint64_t large, uint64_t small) {
  const int opposed = (int64_t)ht_opaque((uint64_t)(a ^ b) << 32) < 0;
  const uint32_t sign = ht_f32_sign(a);
  if (large >= HT_F32_INFINITY)
    return ht_with_sign(sign, opposed && small == large ? HT_F32_NAN : large);
  if (!opposed) return ht_far_sum(sign, large, small, 0);
  const uint64_t gap = ht_opaque(large - small);
  if (gap >= HT_F32_IMPLICIT) return ht_far_sum(sign, large, small, 1);
  return gap == 0 ? ht_as_result(0) : ht_near_difference(sign, large, small, gap);
}

HT_SHARED uint32_t ht_add_f32(uint32_t a, uint32_t b) {
  const uint64_t size_a = ht_opaque(a & HT_F32_SIZE), size_b = ht_opaque(b & HT_F32_SIZE);
  if (size_a >= size_b) return ht_ordered_sum(a, b, size_a, size_b);
  return ht_ordered_sum(b, a, size_b, size_a);
}

#endif
