/* Winograd's F(side, taps) along one line: `span` = side + taps - 1 inputs become as many points,
 * each is multiplied by a transformed weight, and the products become `side` outputs.
 *
 * A span of 4 interpolates at 0, +-1 and infinity. A span of 6 does at 0, +-5/8, +-3/2 and
 * infinity, which loses fewer bits than the customary +-1 and +-2. */
#ifndef HT_KERNELS_WINOGRAD_TRANSFORMS_H
#define HT_KERNELS_WINOGRAD_TRANSFORMS_H

#include "vector.h"

#define HT_WINOGRAD_NEAR 0.625f
#define HT_WINOGRAD_FAR 1.5f
#define HT_WINOGRAD_MAX_SPAN 6

HT_TARGET_BEGIN

HT_INLINE void ht_inputs_to_points(ht_index span, const ht_vec* in, ht_vec* out) {
  const float a = HT_WINOGRAD_NEAR, b = HT_WINOGRAD_FAR;
  if (span == 4) {
    out[0] = in[2] - in[0];
    out[1] = in[2] + in[1];
    out[2] = in[2] - in[1];
    out[3] = in[3] - in[1];
  } else {
    const ht_vec product = ht_vsplat(a * a * b * b), sum = ht_vsplat(-a * a - b * b);
    const ht_vec near_even = ht_vfma(in[2], ht_vsplat(-b * b), in[4]);
    const ht_vec near_odd = ht_vfma(in[1], ht_vsplat(-b * b), in[3]) * a;
    const ht_vec far_even = ht_vfma(in[2], ht_vsplat(-a * a), in[4]);
    const ht_vec far_odd = ht_vfma(in[1], ht_vsplat(-a * a), in[3]) * b;
    out[0] = ht_vfma(in[0], product, ht_vfma(in[2], sum, in[4]));
    out[1] = near_even + near_odd;
    out[2] = near_even - near_odd;
    out[3] = far_even + far_odd;
    out[4] = far_even - far_odd;
    out[5] = ht_vfma(in[1], product, ht_vfma(in[3], sum, in[5]));
  }
}

/* Output i is the sum of the products, each times its point to the power i. Zero counts only for
 * the first output, and infinity only for the last. */
HT_INLINE void ht_points_to_outputs(ht_index span, ht_index side, const ht_vec* in, ht_vec* out) {
  float near = 1, far = 1;
  HT_UNROLL
  for (ht_index i = 0; i < side; ++i, near *= HT_WINOGRAD_NEAR, far *= HT_WINOGRAD_FAR) {
    if (span == 4) {
      const ht_vec pair = i % 2 == 0 ? in[1] + in[2] : in[1] - in[2];
      out[i] = i == 0 ? in[0] + pair : i == side - 1 ? in[3] + pair : pair;
    } else {
      const ht_vec near_pair = i % 2 == 0 ? in[1] + in[2] : in[1] - in[2];
      const ht_vec far_pair = i % 2 == 0 ? in[3] + in[4] : in[3] - in[4];
      const ht_vec rest = i == side - 1 ? ht_vfma(far_pair, ht_vsplat(far), in[5]) : far_pair * far;
      out[i] = i == 0 ? in[0] + near_pair + far_pair : ht_vfma(near_pair, ht_vsplat(near), rest);
    }
  }
}

HT_TARGET_END

#endif
