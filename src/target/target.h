#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hardtack {

/// A set of vector instructions, and so a choice of header in runtime/isa/.
struct Isa {
  std::string_view name;         ///< "avx2"
  std::string_view description;  ///< "x86-64 with AVX2 and FMA"
  std::string_view macro;        ///< Defined before runtime/vector.h: "HT_ISA_AVX2".
  int lanes = 0;                 ///< Floats in a vector.
  int registers = 0;             ///< Vector registers.
};

/// A machine that code is built for.
struct Target {
  std::string name;
  std::string cpu;     ///< In words.
  std::string triple;  ///< As zig spells it.
  Isa isa;
  std::int64_t l1_bytes = 0;
  std::int64_t l2_bytes = 0;
};

std::span<const Isa> all_isas();

std::vector<Target> all_targets();

/// Throws UserError, listing the targets, if there is none of this name. HARDTACK_ISA, if set,
/// names the instruction set of `host`.
Target find_target(std::string_view name);

}  // namespace hardtack
