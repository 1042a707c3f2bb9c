// The fields of an opcode.
#pragma once

#include <cstdint>

#include "toolchain/sbpf/instruction.h"

namespace hardtack::sbpf {

enum class Family : std::uint8_t { wide, load, store_constant, store, alu32, jump, jump32, alu64 };

enum class Arithmetic : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  bit_or,
  bit_and,
  shift_left,
  shift_right,
  negate,
  remainder,
  bit_xor,
  move,
  shift_signed,
};

enum class Test : std::uint8_t {
  always,
  equal,
  above,
  not_below,
  shares_bits,
  unequal,
  greater,
  not_less,
  call,
  exit,
  below,
  not_above,
  less,
  not_greater,
};

inline Family family_of(Instruction instruction) { return Family(instruction.opcode & 7); }
inline Arithmetic arithmetic_of(Instruction instruction) {
  return Arithmetic(instruction.opcode >> 4);
}
inline Test test_of(Instruction instruction) { return Test(instruction.opcode >> 4); }

/// Of arithmetic and tests: whether the second operand is `source`, rather than the immediate.
inline bool takes_register(Instruction instruction) { return (instruction.opcode & 8) != 0; }

/// Of loads and stores.
inline int bytes_of(Instruction instruction) {
  constexpr int sizes[] = {4, 2, 1, 8};
  return sizes[(instruction.opcode >> 3) & 3];
}

}  // namespace hardtack::sbpf
