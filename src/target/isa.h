#pragma once

#include <span>
#include <string_view>

namespace hardtack {

/// A set of vector instructions, and so a choice of header in runtime/isa/.
struct Isa {
  std::string_view name;         ///< "avx2"
  std::string_view description;  ///< "x86-64 with AVX2 and FMA"
  std::string_view macro;        ///< Defined before runtime/vector.h: "HT_ISA_AVX2".
  int lanes = 0;                 ///< Floats in a vector.
  int registers = 0;             ///< Vector registers.
  /// Names the set that this one only adds routines to. A model that calls none of them needs only
  /// that one.
  std::string_view extends;
  /// If it can multiply a vector by a lane of another: how many such factors a register holds.
  int lane_factors = 0;
  /// Steps of the depth that lie side by side in packed 8-bit weights. A family's sets agree on it.
  int byte_group = 2;
  bool dot_product = false;  ///< One instruction multiplies a group of bytes and sums it.
};

std::span<const Isa> all_isas();

/// Null if there is none of this name.
const Isa* find_isa(std::string_view name);

}  // namespace hardtack
