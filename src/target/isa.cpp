#include "target/isa.h"

#include <algorithm>

namespace hardtack {
namespace {

constexpr Isa isas[] = {
    {.name = "avx512_vnni",
     .description = "x86-64 with AVX-512 and VNNI",
     .macro = "HT_ISA_AVX512_VNNI",
     .lanes = 16,
     .registers = 32,
     .extends = "avx512",
     .byte_group = 4,
     .dot_product = true},
    {.name = "avx_vnni",
     .description = "x86-64 with AVX2, FMA and AVX-VNNI",
     .macro = "HT_ISA_AVX_VNNI",
     .lanes = 8,
     .registers = 16,
     .extends = "avx2",
     .byte_group = 4,
     .dot_product = true},
    {.name = "avx512",
     .description = "x86-64 with AVX-512",
     .macro = "HT_ISA_AVX512",
     .lanes = 16,
     .registers = 32,
     .byte_group = 4},
    {.name = "avx2",
     .description = "x86-64 with AVX2 and FMA",
     .macro = "HT_ISA_AVX2",
     .lanes = 8,
     .registers = 16,
     .byte_group = 4},
    {.name = "sse2",
     .description = "x86-64",
     .macro = "HT_ISA_SSE2",
     .lanes = 4,
     .registers = 16,
     .byte_group = 4},
    // The 16-lane source lowered to AVX2, so that it can be tested without AVX-512.
    {.name = "avx2x2",
     .description = "x86-64 with AVX2 and FMA",
     .macro = "HT_ISA_AVX2X2",
     .lanes = 16,
     .registers = 32,
     .byte_group = 4},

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
    {.name = "simd128",
     .description = "WebAssembly with SIMD128",
     .macro = "HT_ISA_SIMD128",
     .lanes = 4,
     .registers = 14,
     .byte_group = 4},

    // Every FPU of Arm and RISC-V holds 32 floats.
    {"scalar", "any processor", "HT_ISA_SCALAR", 1, 32},
    {.name = "generic",
     .description = "any processor",
     .macro = "HT_ISA_GENERIC",
     .lanes = 4,
     .registers = 16,
     .byte_group = 4},
};

}  // namespace

std::span<const Isa> all_isas() { return isas; }

const Isa* find_isa(std::string_view name) {
  const Isa* isa = std::ranges::find(isas, name, &Isa::name);
  return isa == std::end(isas) ? nullptr : isa;
}

}  // namespace hardtack
