/* Applies one of the runtime's scalar functions to arrays: `arithmetic NAME < operands > results`.
 * The operands of each element are adjacent. With -DINTEGER_C they are Solana's. */
#include <stdio.h>
#include <string.h>

#ifdef INTEGER_C
#include "solana/floats/floats.h"
#include "solana/math/math.h"
typedef uint32_t f32;
typedef uint64_t f64;
#else
#include "math/scalar.h"
#include "scalar.h"
typedef float f32;
typedef double f64;
#endif
typedef uint16_t f16, bf16;
typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define OFFER(name, Result, Operand, arity, ...)                 \
  if (strcmp(argv[1], #name) == 0) {                             \
    for (Operand x[arity]; fread(x, sizeof x, 1, stdin) == 1;) { \
      const Result y = ht_##name(__VA_ARGS__);                   \
      fwrite(&y, sizeof y, 1, stdout);                           \
    }                                                            \
    return 0;                                                    \
  }
#define UNARY(op, t) OFFER(op##_##t, t, t, 1, x[0])
#define BINARY(op, t) OFFER(op##_##t, t, t, 2, x[0], x[1])
#define CAST(to, from) OFFER(to##_from_##from, to, from, 1, x[0])

/* clang-format off */
#define NUMBER(t) UNARY(abs, t) BINARY(min, t) BINARY(max, t) BINARY(rem, t) BINARY(pow, t)
#define INTEGER(t) \
  NUMBER(t) BINARY(div, t) BINARY(shift_left, t) BINARY(shift_right, t) CAST(t, f32) CAST(t, f64)
#define FLOAT(t) \
  NUMBER(t) UNARY(floor, t) UNARY(ceil, t) UNARY(round, t) UNARY(sqrt, t) UNARY(exp, t) \
  UNARY(expm1, t) UNARY(log, t) UNARY(log1p, t) UNARY(sin, t) UNARY(cos, t) UNARY(atan, t) \
  UNARY(tanh, t) UNARY(erf, t) UNARY(sigmoid, t)

/* What standard C has operators for. */
#define COMPARE(op, t) OFFER(op##_##t, u8, t, 2, x[0], x[1])
#define OPERATORS(t) \
  UNARY(neg, t) BINARY(add, t) BINARY(sub, t) BINARY(mul, t) BINARY(div, t) \
  COMPARE(equal, t) COMPARE(less, t) COMPARE(less_equal, t) \
  CAST(t, i8) CAST(t, i16) CAST(t, i32) CAST(t, i64) \
  CAST(t, u8) CAST(t, u16) CAST(t, u32) CAST(t, u64) \
  OFFER(t##_from_bool, t, u8, 1, x[0]) OFFER(bool_from_##t, u8, t, 1, x[0])

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  INTEGER(i8) INTEGER(i16) INTEGER(i32) INTEGER(i64)
  INTEGER(u8) INTEGER(u16) INTEGER(u32) INTEGER(u64)
  FLOAT(f32) FLOAT(f64)
  CAST(f32, f16) CAST(f16, f32) CAST(f32, bf16) CAST(bf16, f32)
#ifdef INTEGER_C
  OPERATORS(f32) OPERATORS(f64) CAST(f32, f64) CAST(f64, f32) UNARY(gelu, f32)
  OFFER(floor_div_signed, i64, i64, 2, x[0], x[1]) OFFER(mod_signed, i64, i64, 2, x[0], x[1])
#else
  OFFER(portable_sqrt, f64, f64, 1, x[0])
#endif
  return 2;
}
/* clang-format on */
