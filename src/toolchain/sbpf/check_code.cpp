// Only the instructions of -mcpu=v2 are allowed. Solana loads some of the later ones too, but gives
// them other meanings: its 32-bit sums extend their sign, and it divides without one.
#include "toolchain/sbpf/check_code.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "toolchain/sbpf/opcodes.h"

namespace hardtack::sbpf {
namespace {

constexpr std::uint8_t add_constant = 0x07;
constexpr std::uint8_t move_register = 0xbf;
constexpr std::uint8_t to_little_endian = 0xd4;
constexpr std::uint8_t to_big_endian = 0xdc;

// In pairs, of which the first takes a constant and the second a register.
constexpr std::uint8_t arithmetic[] = {0x07, 0x0f, 0x17, 0x1f, 0x27, 0x2f, 0x37, 0x3f, 0x47,
                                       0x4f, 0x57, 0x5f, 0x67, 0x6f, 0x77, 0x7f, 0x97, 0x9f,
                                       0xa7, 0xaf, 0xb7, 0xbf, 0xc7, 0xcf, 0x87};
constexpr std::uint8_t branches[] = {0x15, 0x1d, 0x25, 0x2d, 0x35, 0x3d, 0x45, 0x4d,
                                     0x55, 0x5d, 0x65, 0x6d, 0x75, 0x7d, 0xa5, 0xad,
                                     0xb5, 0xbd, 0xc5, 0xcd, 0xd5, 0xdd, 0x05};
constexpr std::uint8_t accesses[] = {0x61, 0x69, 0x71, 0x79, 0x62, 0x6a,
                                     0x72, 0x7a, 0x63, 0x6b, 0x73, 0x7b};
constexpr std::uint8_t divisions_by_constant[] = {0x37, 0x97};
constexpr std::uint8_t shifts_by_constant[] = {0x67, 0x77, 0xc7};

bool is_among(const Instruction& instruction, std::span<const std::uint8_t> opcodes) {
  return std::ranges::count(opcodes, instruction.opcode) > 0;
}

bool is_allowed(const Instruction& instruction) {
  switch (instruction.opcode) {
    case opcode::load_wide: return instruction.source == 0;
    case opcode::call: return instruction.source <= call_within_program;
    case opcode::call_register:
    case opcode::exit: return true;
    case to_little_endian:
    case to_big_endian:
      return instruction.immediate == 16 || instruction.immediate == 32 ||
             instruction.immediate == 64;
    default:
      // An offset makes arithmetic signed.
      return (is_among(instruction, arithmetic) && instruction.offset == 0) ||
             is_among(instruction, branches) || is_among(instruction, accesses);
  }
}

bool has_sound_registers(const Instruction& instruction) {
  const Family family = family_of(instruction);
  const bool only_reads = family == Family::store_constant || family == Family::store;
  return instruction.source <= frame_pointer &&
         instruction.destination <= (only_reads ? frame_pointer : frame_pointer - 1);
}

/// How far below the frame pointer an instruction reaches, or makes a pointer.
std::int64_t depth_in_frame(const Instruction& instruction, const Instruction& next) {
  if (is_among(instruction, accesses)) {
    const bool is_load = family_of(instruction) == Family::load;
    const int base = is_load ? instruction.source : instruction.destination;
    return base == frame_pointer ? -instruction.offset : 0;
  }
  const bool makes_pointer = instruction.opcode == move_register &&
                             instruction.source == frame_pointer && next.opcode == add_constant &&
                             next.destination == instruction.destination;
  return makes_pointer ? -std::int64_t{next.immediate} : 0;
}

class Checker {
 public:
  Checker(std::span<const Instruction> text, std::size_t begin, std::size_t end)
      : text_(text), begin_(begin), end_(end) {}

  std::optional<CodeFault> check(std::size_t slot) const {
    const Instruction& instruction = text_[slot];
    const auto fault = [&](std::string what, std::string cure) {
      return CodeFault{slot, std::move(what), std::move(cure)};
    };
    if (!is_allowed(instruction)) {
      return fault(fmt::format("has an instruction, of opcode {:#04x}, that Solana lacks or would "
                               "compute wrongly",
                               instruction.opcode),
                   "compile with -mcpu=v2, and use no atomic operations");
    }
    if (instruction.opcode == opcode::call_register && instruction.immediate != 0) {
      return fault("calls through a pointer in an older encoding, which Solana would misread",
                   "give its C source, or compile that with a later Clang");
    }
    if (!has_sound_registers(instruction) || !is_whole(slot))
      return fault("has a damaged instruction", "compile it again");
    if (is_among(instruction, divisions_by_constant) && instruction.immediate == 0)
      return fault("divides by zero", "correct its source");
    if (is_among(instruction, shifts_by_constant) && std::uint32_t(instruction.immediate) > 63)
      return fault(fmt::format("shifts by {} bits", instruction.immediate), "correct its source");
    if (is_among(instruction, branches) && !lands(slot, instruction.offset, begin_, end_)) {
      return fault("has a branch that leads out of it",
                   "split it, since no branch spans more than 32,767 instructions");
    }
    if (instruction.opcode == opcode::call && instruction.source == call_within_program &&
        !lands(slot, instruction.immediate, 0, text_.size())) {
      return fault("calls what is not a function", "compile it again");
    }
    if (const std::int64_t depth = depth_in_frame(instruction, after(slot)); depth > frame_bytes) {
      return fault(
          fmt::format("has a frame of at least {} bytes, and the limit is {}", depth, frame_bytes),
          "keep large arrays in an account, or in the heap at 0x300000000");
    }
    return std::nullopt;
  }

 private:
  Instruction after(std::size_t slot) const {
    return slot + 1 < end_ ? text_[slot + 1] : Instruction{.opcode = opcode::exit};
  }

  bool is_whole(std::size_t slot) const {
    return text_[slot].opcode != opcode::load_wide || after(slot).opcode == 0;
  }

  /// Whether a leap from the slot ends at the start of an instruction in this range.
  bool lands(std::size_t slot, std::int64_t leap, std::size_t begin, std::size_t end) const {
    const std::size_t target = slot + 1 + leap;
    return target >= begin && target < end && text_[target].opcode != 0;
  }

  std::span<const Instruction> text_;
  std::size_t begin_;
  std::size_t end_;
};

}  // namespace

std::optional<CodeFault> find_fault(std::span<const Instruction> text, std::size_t begin,
                                    std::size_t end) {
  const Checker checker(text, begin, end);
  for (std::size_t slot = begin; slot < end; ++slot) {
    if (auto fault = checker.check(slot)) return fault;
    if (text[slot].opcode == opcode::load_wide) ++slot;
  }
  return std::nullopt;
}

}  // namespace hardtack::sbpf
