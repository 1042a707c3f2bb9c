#include "toolchain/sbpf/meter/memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace hardtack::sbpf {
namespace {

constexpr std::size_t words_in_frame = frame_bytes / 8;

std::size_t offset_of(std::uint64_t address) { return std::uint32_t(address); }

std::uint64_t mask_of(int bytes) { return ~std::uint64_t{0} >> (64 - 8 * bytes); }

}  // namespace

Memory::Memory(std::span<const std::byte> data) : regions_(stack_region + 1) {
  regions_.front().constants = data;
  regions_[stack_region].words.resize(deepest_call * words_in_frame);
  add_unknowns(0);  // The heap's place. Nothing is ever known of it.
}

std::uint64_t Memory::add_constants(std::span<const std::byte> bytes) {
  regions_.push_back({.constants = bytes});
  return (regions_.size() - 1) << region_shift;
}

std::uint64_t Memory::add_unknowns(std::int64_t bytes) {
  regions_.push_back({.words = std::vector<Word>((bytes + 7) / 8)});
  return (regions_.size() - 1) << region_shift;
}

Word Memory::word_at(std::size_t region, std::size_t index, const StackChanges& path) const {
  if (region == stack_region) {
    for (const StackChanges::Change& change : path.changes_) {
      if (change.index == index) return change.word;
    }
  }
  const std::vector<Word>& words = regions_[region].words;
  return index < words.size() ? words[index] : Word();
}

Word Memory::load(Word address, int bytes, const StackChanges& path) const {
  const std::uint64_t mask = mask_of(bytes);
  const std::size_t region = address.bits >> region_shift;
  if (!address.is_known() || region >= regions_.size()) return {0, mask};

  const std::size_t offset = offset_of(address.bits);
  const std::span<const std::byte> constants = regions_[region].constants;
  if (offset + bytes <= constants.size()) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &constants[offset], bytes);
    return known(bits);
  }

  const int shift = int(offset % 8) * 8;
  Word word = word_at(region, offset / 8, path);
  word = {word.bits >> shift, word.unknown >> shift};
  if (shift + 8 * bytes > 64) {
    const Word rest = word_at(region, offset / 8 + 1, path);
    word.bits |= rest.bits << (64 - shift);
    word.unknown |= rest.unknown << (64 - shift);
  }
  return {word.bits & mask, word.unknown & mask};
}

void Memory::write(std::size_t region, std::size_t index, std::uint64_t mask, Word word,
                   StackChanges* path) {
  std::vector<Word>& words = regions_[region].words;
  if (index >= words.size()) return;
  Word* place = &words[index];
  if (path != nullptr && region == stack_region) {
    const auto change = std::ranges::find(path->changes_, index, &StackChanges::Change::index);
    if (change != path->changes_.end()) {
      place = &change->word;
    } else {
      path->changes_.push_back({index, *place});
      place = &path->changes_.back().word;
    }
  }
  const Word after = {(place->bits & ~mask) | (word.bits & mask),
                      (place->unknown & ~mask) | (word.unknown & mask)};
  *place = path != nullptr && region != stack_region ? sbpf::join(*place, after) : after;
  if ((~word.unknown & mask) != 0) regions_[region].knows_something = true;
}

void Memory::store(Word address, int bytes, Word word, StackChanges* path) {
  if (!address.is_known()) {
    store_anywhere(address, path);
    return;
  }
  const std::size_t region = address.bits >> region_shift;
  if (region >= regions_.size()) return;
  const std::size_t offset = offset_of(address.bits);
  const std::uint64_t mask = mask_of(bytes);
  const int shift = int(offset % 8) * 8;
  write(region, offset / 8, mask << shift, {word.bits << shift, word.unknown << shift}, path);
  if (shift + 8 * bytes > 64) {
    const int rest = 64 - shift;
    write(region, offset / 8 + 1, mask >> rest, {word.bits >> rest, word.unknown >> rest}, path);
  }
}

/// In C, a pointer stays within the object that it was made from. So it reaches a frame only if it
/// was made from an address in that frame.
void Memory::store_anywhere(Word address, StackChanges* path) {
  for (std::size_t i = stack_region + 1; i < regions_.size(); ++i) {
    if (std::exchange(regions_[i].knows_something, false))
      std::ranges::fill(regions_[i].words, Word());
  }
  if (!may_point_into_stack(address)) return;
  const std::size_t first = (offset_of(address.bits) - 1) / frame_bytes * words_in_frame;
  for (std::size_t index = first; index < first + words_in_frame; ++index) {
    write(stack_region, index, mask_of(8), Word(), path);
  }
}

void Memory::join(StackChanges& into, const StackChanges& other) const {
  for (StackChanges::Change& change : into.changes_) {
    change.word = sbpf::join(change.word, word_at(stack_region, change.index, other));
  }
  for (const auto& [index, word] : other.changes_) {
    if (std::ranges::count(into.changes_, index, &StackChanges::Change::index) > 0) continue;
    into.changes_.push_back({index, sbpf::join(word, regions_[stack_region].words[index])});
  }
}

void Memory::commit(StackChanges& path) {
  for (const auto& [index, word] : path.changes_) regions_[stack_region].words[index] = word;
  path.changes_.clear();
}

void Memory::leave_frames(StackChanges& path, std::uint64_t frame_end) {
  std::erase_if(path.changes_, [&](const StackChanges::Change& change) {
    return change.index * 8 >= offset_of(frame_end);
  });
}

void Memory::join(const Memory& other) {
  for (std::size_t region = 0; region < regions_.size(); ++region) {
    std::vector<Word>& words = regions_[region].words;
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] = sbpf::join(words[i], other.regions_[region].words[i]);
  }
}

}  // namespace hardtack::sbpf
