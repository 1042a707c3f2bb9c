// Bounds the compute units of a call for every value of what is unknown, by running it on words
// that are known or not. Where a branch depends on the unknown it takes both ways, and where they
// meet again it keeps the larger count.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "toolchain/sbpf/meter/flow.h"
#include "toolchain/sbpf/meter/memory.h"
#include "toolchain/sbpf/program.h"

namespace hardtack::sbpf {

/// The stack's first frame is left to the meter's user, as if that were the calling function.
constexpr std::uint64_t callers_frame = stack_region << region_shift;

/// A call may take more units than it was allowed.
struct Overrun : std::exception {};

/// One way through the function that was called.
struct Outcome {
  std::int64_t units = 0;
  StackChanges stack;
};

/// For code that makes no system call, no call through a pointer and no recursion.
class Meter {
 public:
  /// The program must outlive it.
  explicit Meter(const Program& program) : text_(program.text), flow_(program.text) {}

  /// The function's own branches are kept apart, each with its outcome, so it should have few that
  /// depend on the unknown. Throws Overrun beyond `limit`, as for any loop that has no known end.
  std::vector<Outcome> call(std::uint64_t function, std::span<const Word> arguments, Memory& memory,
                            std::int64_t limit);

 private:
  struct Path {
    std::size_t slot = 0;
    std::uint32_t rank = 0;
    std::int64_t units = 0;
    std::array<Word, frame_pointer + 1> registers;
    StackChanges stack;
  };

  /// What a pure function does when nothing is known of its arguments.
  struct Summary {
    std::int64_t units = 0;
    Word result;
  };

  void finish_function(Path& path);
  void wait(Path path, std::vector<Path>& waiting);
  void merge(Path& into, const Path& other);

  /// Gives the other way too, if it stopped at a branch that depends on the unknown.
  std::optional<Path> go_up_to(std::uint32_t rank, Path& path);
  void move(Path& path, std::size_t slot) const;
  Path part(Path& path, std::size_t target);
  void call_function(Path& path, std::size_t slot);
  void enter(Path& path, std::size_t slot);
  const std::optional<Summary>& summary_of(std::size_t slot, Word frame);

  std::span<const Instruction> text_;
  Flow flow_;
  std::map<std::size_t, std::optional<Summary>> summaries_;

  // Of the call in progress.
  Memory* memory_ = nullptr;
  std::int64_t limit_ = 0;
  int other_paths_ = 0;
};

}  // namespace hardtack::sbpf
