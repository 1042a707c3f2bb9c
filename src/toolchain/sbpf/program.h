// A linked program for Solana's virtual machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "toolchain/sbpf/instruction.h"

namespace hardtack::sbpf {

constexpr std::uint64_t data_address = 0;
constexpr std::uint64_t text_address = std::uint64_t{1} << 32;

/// Of an account's data, and so of a program's file with the 45 bytes that the loader puts first.
constexpr std::int64_t largest_account = std::int64_t{10} << 20;
constexpr std::int64_t largest_program = largest_account - 45;

struct Symbol {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

struct Program {
  std::vector<Instruction> text;  ///< At text_address.
  /// At data_address, and read-only. No symbol is at its very start, which is the null pointer.
  std::vector<std::byte> data;
  std::uint64_t entry = 0;  ///< An address.
  /// The functions and data that were kept, static ones too. Where names clash, a global symbol
  /// wins, and else the first object's.
  std::map<std::string, Symbol, std::less<>> symbols;
};

/// The bytes of NAME.so: an ELF file of SBPF version 3.
std::vector<std::byte> program_file(const Program& program);

}  // namespace hardtack::sbpf
