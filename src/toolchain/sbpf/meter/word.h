// The meter's values, and what instructions make of them.
#pragma once

#include <cstdint>

#include "toolchain/sbpf/opcodes.h"

namespace hardtack::sbpf {

/// 64 bits, of which some may depend on the data.
struct Word {
  /// Under the unknown ones, these say only whether the word may point into the stack.
  std::uint64_t bits = 0;
  std::uint64_t unknown = ~std::uint64_t{0};

  bool is_known() const { return unknown == 0; }
};

inline Word known(std::uint64_t bits) { return {bits, 0}; }

/// Memory is in regions, which the upper half of an address numbers.
constexpr int region_shift = 32;
constexpr std::uint64_t stack_region = 2;

inline bool may_point_into_stack(Word word) { return word.bits >> region_shift == stack_region; }

/// What is true of both.
inline Word join(Word a, Word b) {
  return {may_point_into_stack(b) ? b.bits : a.bits, a.unknown | b.unknown | (a.bits ^ b.bits)};
}

inline Word compute_known(Arithmetic operation, std::uint64_t a, std::uint64_t b) {
  switch (operation) {
    case Arithmetic::add: return known(a + b);
    case Arithmetic::subtract: return known(a - b);
    case Arithmetic::multiply: return known(a * b);
    case Arithmetic::divide: return b == 0 ? Word() : known(a / b);
    case Arithmetic::remainder: return b == 0 ? Word() : known(a % b);
    case Arithmetic::bit_or: return known(a | b);
    case Arithmetic::bit_and: return known(a & b);
    case Arithmetic::bit_xor: return known(a ^ b);
    case Arithmetic::shift_left: return known(a << (b & 63));
    case Arithmetic::shift_right: return known(a >> (b & 63));
    case Arithmetic::shift_signed: return known(std::int64_t(a) >> (b & 63));
    case Arithmetic::negate: return known(-a);
    case Arithmetic::move: return known(b);
  }
  return {};
}

inline Word compute(Arithmetic operation, Word a, Word b) {
  const std::uint64_t unknown = a.unknown | b.unknown;
  if (unknown == 0) return compute_known(operation, a.bits, b.bits);
  switch (operation) {
    case Arithmetic::move: return b;
    // So a loop that may stop early is still seen to stop at its last turn.
    case Arithmetic::bit_and:
      return {a.bits & b.bits, unknown & (a.bits | a.unknown) & (b.bits | b.unknown)};
    case Arithmetic::bit_or:
      return {a.bits | b.bits, unknown & (~a.bits | a.unknown) & (~b.bits | b.unknown)};
    case Arithmetic::add:
    case Arithmetic::subtract:
      return {may_point_into_stack(a) ? a.bits : may_point_into_stack(b) ? b.bits : 0};
    default: return {};
  }
}

inline bool passes(Test test, std::uint64_t a, std::uint64_t b) {
  switch (test) {
    case Test::equal: return a == b;
    case Test::unequal: return a != b;
    case Test::shares_bits: return (a & b) != 0;
    case Test::above: return a > b;
    case Test::not_below: return a >= b;
    case Test::below: return a < b;
    case Test::not_above: return a <= b;
    case Test::greater: return std::int64_t(a) > std::int64_t(b);
    case Test::not_less: return std::int64_t(a) >= std::int64_t(b);
    case Test::less: return std::int64_t(a) < std::int64_t(b);
    case Test::not_greater: return std::int64_t(a) <= std::int64_t(b);
    default: return true;
  }
}

}  // namespace hardtack::sbpf
