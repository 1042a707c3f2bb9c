/* Any CPU: four lanes, in the compiler's vector extensions. vector.h says what each function does.
 */
#ifndef HT_ISA_GENERIC_H
#define HT_ISA_GENERIC_H

#include "math/exact.h"

#define HT_LANES 4
#define HT_TARGET_BEGIN
#define HT_TARGET_END

HT_FUNCTION int ht_cpu_has_isa(void) { return 1; }

typedef float ht_vec __attribute__((vector_size(16)));
typedef int32_t ht_ivec __attribute__((vector_size(16)));

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) { return a * b + c; }

HT_INLINE ht_vec ht_vsqrt(ht_vec x) {
  for (int lane = 0; lane < HT_LANES; ++lane) x[lane] = ht_sqrt_f32(x[lane]);
  return x;
}

#endif
