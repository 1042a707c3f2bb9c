/* A processor without vectors: one lane, in an ordinary float register. It compiles anywhere, and
 * names the instructions of 32-bit Arm and RISC-V. vector.h says what each function does. */
#ifndef HT_ISA_SCALAR_H
#define HT_ISA_SCALAR_H

#include "math/exact.h"

#define HT_LANES 1
#define HT_TARGET_BEGIN
#define HT_TARGET_END
#define HT_ISA_HAS_SELECT
#define HT_ISA_HAS_BOUNDS

HT_FUNCTION int ht_cpu_has_isa(void) { return 1; }

typedef float ht_vec __attribute__((vector_size(4)));
typedef int32_t ht_ivec __attribute__((vector_size(4)));

/* In one instruction: for Arm, compilers would use two. */
#if defined(__arm__) && defined(__ARM_FP) && defined(__ARM_FEATURE_FMA)
#define HT_ADD_PRODUCT(how, sum, a, b) \
  __asm__ how("vfma.f32 %0, %1, %2" : "+t"(sum) : "t"(a), "t"(b))
#elif defined(__arm__) && defined(__ARM_FP)
#define HT_ADD_PRODUCT(how, sum, a, b) \
  __asm__ how("vmla.f32 %0, %1, %2" : "+t"(sum) : "t"(a), "t"(b))
#elif defined(__riscv_flen)
#define HT_ADD_PRODUCT(how, sum, a, b) \
  __asm__ how("fmadd.s %0, %1, %2, %0" : "+f"(sum) : "f"(a), "f"(b))
#else
#define HT_ADD_PRODUCT(how, sum, a, b) ((sum) += (a) * (b))
#endif

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) {
  float sum = c[0];
  HT_ADD_PRODUCT(/* anywhere */, sum, a[0], b[0]);
  return (ht_vec){sum};
}

/* No load moves past this. Left to itself, a compiler hoists loads until a tile's sums spill. */
HT_INLINE float ht_accumulate_in_order(float sum, float a, float b) {
  HT_ADD_PRODUCT(volatile, sum, a, b);
  return sum;
}

HT_INLINE ht_vec ht_vsqrt(ht_vec x) { return (ht_vec){ht_sqrt_f32(x[0])}; }

HT_INLINE ht_vec ht_vselect(ht_ivec mask, ht_vec a, ht_vec b) {
  return (ht_vec){mask[0] ? a[0] : b[0]};
}

HT_INLINE ht_vec ht_vat_least(ht_vec x, ht_vec bound) {
  return (ht_vec){bound[0] > x[0] ? bound[0] : x[0]};
}

HT_INLINE ht_vec ht_vat_most(ht_vec x, ht_vec bound) {
  return (ht_vec){bound[0] < x[0] ? bound[0] : x[0]};
}

#endif
