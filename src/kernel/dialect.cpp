#include "kernel/dialect.h"

namespace hardtack::kernel {

const Dialect& standard_c() {
  static constexpr Dialect dialect = {.f32_type = "float",
                                      .f64_type = "double",
                                      .has_floats = true,
                                      .has_signed_division = true,
                                      .has_vectors = true,
                                      .base_header = "",
                                      .integer_header = "scalar.h",
                                      .float_header = "scalar.h",
                                      .exact_header = "math/scalar.h",
                                      .math_header = "math/scalar.h",
                                      .sort_header = "model/sort.h"};
  return dialect;
}

const Dialect& integer_c() {
  static constexpr Dialect dialect = {.f32_type = "uint32_t",
                                      .f64_type = "uint64_t",
                                      .has_floats = false,
                                      .has_signed_division = false,
                                      .has_vectors = false,
                                      .base_header = "solana/scalar.h",
                                      .integer_header = "solana/scalar.h",
                                      .float_header = "solana/floats/floats.h",
                                      .exact_header = "solana/floats/exact.h",
                                      .math_header = "solana/math/math.h",
                                      .sort_header = "solana/sort.h"};
  return dialect;
}

const Dialect& cuda_c() {
  static constexpr Dialect dialect = {.f32_type = "float",
                                      .f64_type = "double",
                                      .has_floats = true,
                                      .has_signed_division = true,
                                      .has_vectors = false,
                                      .read_only = " __restrict__",
                                      .base_header = "cuda/base.h",
                                      .integer_header = "integers.h",
                                      .float_header = "cuda/scalar.h",
                                      .exact_header = "cuda/math.h",
                                      .math_header = "cuda/math.h",
                                      .sort_header = "cuda/sort.h"};
  return dialect;
}

}  // namespace hardtack::kernel
