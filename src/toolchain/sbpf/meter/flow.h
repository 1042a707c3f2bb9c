// What the meter needs to know of a function before it runs it.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "toolchain/sbpf/instruction.h"

namespace hardtack::sbpf {

/// Paths that have parted move on in order of rank, so that one waits where the others can join it.
/// A loop's instructions rank together, and before all that follows the loop.
struct Rank {
  std::uint32_t forwards = 0;
  /// Of a path that comes back to the head of a loop: it waits for the rest of this turn.
  std::uint32_t backwards = 0;
};

struct Function {
  /// It makes no system call and writes only its own frame, and so do those that it calls.
  bool is_pure = false;
  std::bitset<frame_pointer + 1> arguments;  ///< The registers that it may read before it writes.
};

class Flow {
 public:
  explicit Flow(std::span<const Instruction> text) : text_(text), ranks_(text.size()) {}

  /// The function that starts at a slot. The first call ranks its instructions.
  const Function& function_at(std::size_t slot);

  /// Of a path that goes from one slot to another.
  std::uint32_t rank(std::size_t from, std::size_t to) const {
    return ranks_[to].forwards > ranks_[from].forwards ? ranks_[to].forwards : ranks_[to].backwards;
  }

 private:
  std::span<const Instruction> text_;
  std::vector<Rank> ranks_;
  std::map<std::size_t, Function> functions_;
};

}  // namespace hardtack::sbpf
