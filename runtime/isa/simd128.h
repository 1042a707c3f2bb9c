/* WebAssembly's 128-bit vectors. vector.h says what each function does. */
#ifndef HT_ISA_SIMD128_H
#define HT_ISA_SIMD128_H

#include "base.h"

#ifndef __wasm_simd128__
#error "compile this for WebAssembly with -msimd128"
#endif

#define HT_LANES 4
#define HT_TARGET_BEGIN
#define HT_TARGET_END
#define HT_ISA_HAS_BOUNDS
#define HT_ISA_HAS_ROUNDING
#define HT_ISA_HAS_DOT_PAIRS

/* An engine without these instructions refuses to load the module. */
HT_FUNCTION int ht_cpu_has_isa(void) { return 1; }

typedef float ht_vec __attribute__((vector_size(16)));
typedef int32_t ht_ivec __attribute__((vector_size(16)));

HT_INLINE ht_vec ht_vfma(ht_vec a, ht_vec b, ht_vec c) { return a * b + c; }

HT_INLINE ht_vec ht_vsqrt(ht_vec x) { return __builtin_wasm_sqrt_f32x4(x); }

HT_INLINE ht_vec ht_vat_least(ht_vec x, ht_vec bound) {
  return __builtin_wasm_pmax_f32x4(x, bound);
}

HT_INLINE ht_vec ht_vat_most(ht_vec x, ht_vec bound) { return __builtin_wasm_pmin_f32x4(x, bound); }

HT_INLINE ht_vec ht_vround(ht_vec x) { return __builtin_wasm_nearest_f32x4(x); }
HT_INLINE ht_vec ht_vfloor(ht_vec x) { return __builtin_wasm_floor_f32x4(x); }
HT_INLINE ht_vec ht_vceil(ht_vec x) { return __builtin_wasm_ceil_f32x4(x); }

HT_INLINE ht_ivec ht_idot_pairs(ht_ivec a, ht_ivec b) {
  typedef int16_t pairs __attribute__((vector_size(16)));
  return __builtin_wasm_dot_s_i32x4_i16x8((pairs)a, (pairs)b);
}

#endif
