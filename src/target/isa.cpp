#include "target/isa.h"

#include <algorithm>

namespace hardtack {
namespace {

constexpr Isa isas[] = {
    {"avx512", "x86-64 with AVX-512", "HT_ISA_AVX512", 16, 32},
    {"avx2", "x86-64 with AVX2 and FMA", "HT_ISA_AVX2", 8, 16},
    {"sse2", "x86-64", "HT_ISA_SSE2", 4, 16},
    // The 16-lane source lowered to AVX2, so that it can be tested without AVX-512.
    {"avx2x2", "x86-64 with AVX2 and FMA", "HT_ISA_AVX2X2", 16, 32},

    {.name = "neon_dot",
     .description = "64-bit Arm with NEON and dot product",
     .macro = "HT_ISA_NEON_DOT",
     .lanes = 4,
     .registers = 32,
     .extends = "neon",
     .lane_factors = 4,
     .byte_group = 4,
     .dot_product = true},
    {.name = "neon",
     .description = "64-bit Arm with NEON",
     .macro = "HT_ISA_NEON",
     .lanes = 4,
     .registers = 32,
     .lane_factors = 4,
     .byte_group = 4},
    {.name = "neon32",
     .description = "32-bit Arm with NEON",
     .macro = "HT_ISA_NEON32",
     .lanes = 4,
     .registers = 16,
     .lane_factors = 2},

    // Engines keep some of x86-64's 16 registers for themselves.
    {"simd128", "WebAssembly with SIMD128", "HT_ISA_SIMD128", 4, 14},

    // Every FPU of Arm and RISC-V holds 32 floats.
    {"scalar", "any processor", "HT_ISA_SCALAR", 1, 32},
    {"generic", "any processor", "HT_ISA_GENERIC", 4, 16},
};

}  // namespace

std::span<const Isa> all_isas() { return isas; }

const Isa* find_isa(std::string_view name) {
  const Isa* isa = std::ranges::find(isas, name, &Isa::name);
  return isa == std::end(isas) ? nullptr : isa;
}

}  // namespace hardtack
