// The instructions of SBPF, Solana's dialect of eBPF.
#pragma once

#include <cstdint>

namespace hardtack::sbpf {

/// One slot of a program's text, laid out as in the file. An address counts eight bytes a slot.
struct Instruction {
  std::uint8_t opcode = 0;
  std::uint8_t destination : 4 = 0;
  std::uint8_t source : 4 = 0;
  std::int16_t offset = 0;
  std::int32_t immediate = 0;
};
static_assert(sizeof(Instruction) == 8);

namespace opcode {
/// Takes two slots. The second holds the upper half of the value, and has an opcode of 0.
constexpr std::uint8_t load_wide = 0x18;
constexpr std::uint8_t jump = 0x05;
/// Its `source` is one of the two below.
constexpr std::uint8_t call = 0x85;
/// Calls the address in its `destination`.
constexpr std::uint8_t call_register = 0x8d;
constexpr std::uint8_t exit = 0x95;
}  // namespace opcode

/// The immediate is system_call_number() of a name.
constexpr int call_to_system = 0;
/// The immediate counts slots from the next instruction.
constexpr int call_within_program = 1;

constexpr int frame_pointer = 10;
/// A function's frame lies below its frame pointer.
constexpr int frame_bytes = 4096;

}  // namespace hardtack::sbpf
