#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "toolchain/sbpf/instruction.h"

namespace hardtack::sbpf {

struct CodeFault {
  std::size_t slot = 0;
  std::string what;  ///< Follows the function's name: "divides by zero".
  std::string cure;
};

/// The first instruction among `text[begin, end)` that the virtual machine would refuse, or would
/// not run as its compiler meant. Only calls may lead out of the range.
std::optional<CodeFault> find_fault(std::span<const Instruction> text, std::size_t begin,
                                    std::size_t end);

}  // namespace hardtack::sbpf
