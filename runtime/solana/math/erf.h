/* erf and GELU of software floats. */
#ifndef HT_SOLANA_MATH_ERF_H
#define HT_SOLANA_MATH_ERF_H

#include "solana/math/exponential.h"

/* At k / 4: 1 - erf, and the slope of erf. After the last, erf is 1 in every format. */
static const ht_fixed ht_erf_at_quarters[][2]
    __attribute__((unused)) = {{0x4000000000000000, 0x48375d410a6db447},
                               {0x2e50ab1dcd29f770, 0x43d74580bdf90361},
                               {0x1eb02147ce245ba8, 0x383df94934a022a6},
                               {0x127c6d14c5e34127, 0x2925c85af1a5893a},
                               {0xa1130b17deeea72, 0x1a911f096fbc25be},
                               {0x4ef344cea83fefe, 0xf23297d6e5b58fc},
                               {0x22b5551d90a409c, 0x79c8dc9ae092a37},
                               {0xda5f100e55259d, 0x360aa60644202ae},
                               {0x4ca3d7b0d4399a, 0x1529b9e8cf9a1e3},
                               {0x17f713f9cc9784, 0x75050ea77fa593},
                               {0x6aae166c82b28, 0x23b062e1f7edf7},
                               {0x1a609f7584d33, 0x99b066691ed9d},
                               {0x5ca77d940d09, 0x24811d3746650},
                               {0x120c1303550f, 0x7a6d7a34033a},
                               {0x31de553431b, 0x16a597219a94},
                               {0x7a1d1c393d, 0x3b26e3c5ff0},
                               {0x108ddd13bd, 0x8858a44576},
                               {0x1fcae93fb, 0x1155a09066},
                               {0x360b9fc6, 0x1f1e3523b},
                               {0x514c504, 0x314c2e8c},
                               {0x6c306a, 0x44ebd3c},
                               {0x7f57c, 0x5508bc},
                               {0x848c, 0x5c962},
                               {0x7a0, 0x58f7},
                               {0x63, 0x4b7}};

/* The mean slope of erf from c = k / 4 to c + h, by Taylor's series. The slope s has
 * s' = -2xs, so each term of its own series follows from the two before. */
HT_SHARED ht_fixed ht_erf_mean_slope(int64_t k, ht_fixed h, int64_t terms) {
  const ht_fixed two_c_h = k * (h >> 1), two_h_h = ht_times(2 * h, h);
  ht_fixed before = 0, term = ht_erf_at_quarters[k][1], mean = 0;
  HT_ROLLED
  for (int64_t n = 1; n <= terms; ++n) {
    mean += ht_div_i64(term, n);
    const ht_fixed next = -ht_div_i64(ht_times(two_c_h, term) + ht_times(two_h_h, before), n);
    before = term;
    term = next;
  }
  return mean;
}

/* For x >= 0. */
HT_INLINE ht_real ht_real_erf(ht_format f, ht_real x) {
  const int64_t k = (ht_fixed_of(ht_scaled(x, -ht_max_i64(x.exponent - 5, 0)), 59) + 1) >> 1;
  if (k > 24) return ht_power_of_two(0);
  const ht_fixed h = 16 * (ht_fixed_of(x, 4) - k * (HT_UNIT / 64));
  const ht_fixed slope = ht_erf_mean_slope(k, h, ht_is_single(f) ? 10 : 16);
  if (k == 0) return ht_real_mul(x, ht_real_of_fixed(slope));
  return ht_real_of_fixed(HT_UNIT - ht_erf_at_quarters[k][0] + ht_times(h, slope));
}

HT_INLINE uint64_t ht_soft_erf(ht_format f, uint64_t x) {
  return ht_is_nan(f, x)
             ? x
             : ht_sign_of(f, x) | ht_rounded_size(f, ht_real_erf(f, ht_real_size(f, x)));
}

HT_DEFINE_UNARY(erf)

/* x/2 * (1 + erf(x / sqrt 2)). As by that formula, minus infinity gives NaN. */
HT_SHARED uint32_t ht_gelu_f32(uint32_t x) {
  const ht_format f = HT_FORMAT_f32;
  if (ht_is_nan(f, x) || x == (ht_sign_bit(f) | ht_infinity(f))) return (uint32_t)ht_nan(f);
  const ht_real size = ht_real_size(f, x);
  const ht_real erf = ht_real_erf(f, ht_real_mul(size, (ht_real){HT_SQRT_HALF, 0}));
  const ht_real gate = ht_real_add(ht_power_of_two(0), ht_sign_of(f, x) ? ht_negated(erf) : erf);
  return (uint32_t)(ht_sign_of(f, x) | ht_rounded_size(f, ht_real_mul(ht_scaled(size, -1), gate)));
}

#endif
