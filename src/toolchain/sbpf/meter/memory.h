// What the meter knows of a program's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "toolchain/sbpf/meter/word.h"

namespace hardtack::sbpf {

constexpr int deepest_call = 64;

/// What a path has written to the stack since it parted from the others.
class StackChanges {
  friend class Memory;

  struct Change {
    std::size_t index = 0;
    Word word;
  };
  std::vector<Change> changes_;
};

/// An access beyond a region would end the program, so it reads anything and writes nothing.
class Memory {
 public:
  /// `data` is the program's own, at address 0.
  explicit Memory(std::span<const std::byte> data);

  // Each adds a region, and gives its address.
  std::uint64_t add_constants(std::span<const std::byte> bytes);
  std::uint64_t add_unknowns(std::int64_t bytes);

  Word load(Word address, int bytes, const StackChanges& path = {}) const;

  /// `path` is null if there is only one. Otherwise the stack is its own, and the rest is shared:
  /// there, only what is the same before and after stays known.
  void store(Word address, int bytes, Word word, StackChanges* path = nullptr);

  /// For two paths that meet.
  void join(StackChanges& into, const StackChanges& other) const;
  /// For a path that has become the only one.
  void commit(StackChanges& path);
  /// For a path that returns to the function whose frame pointer is given.
  static void leave_frames(StackChanges& path, std::uint64_t frame_end);

  /// Keeps what is also true of `other`, which has the same regions.
  void join(const Memory& other);

 private:
  struct Region {
    std::span<const std::byte> constants;
    std::vector<Word> words;
    bool knows_something = false;
  };

  Word word_at(std::size_t region, std::size_t index, const StackChanges& path) const;
  void write(std::size_t region, std::size_t index, std::uint64_t mask, Word word,
             StackChanges* path);
  void store_anywhere(Word address, StackChanges* path);

  std::vector<Region> regions_;
};

}  // namespace hardtack::sbpf
