#include "toolchain/sbpf/meter/meter.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "support/error.h"

namespace hardtack::sbpf {
namespace {

/// The rank of a path that has left its function.
constexpr std::uint32_t returned = std::numeric_limits<std::uint32_t>::max();

constexpr int first_argument = 1;
constexpr int first_preserved = 6;

/// A function that may take longer is not one of arithmetic, and is followed at each call.
constexpr std::int64_t longest_summary = 5000;

Word displaced(Word address, std::int16_t offset) {
  return {address.bits + offset, address.unknown};
}

}  // namespace

std::vector<Outcome> Meter::call(std::uint64_t function, std::span<const Word> arguments,
                                 Memory& memory, std::int64_t limit) {
  memory_ = &memory;
  limit_ = limit;
  other_paths_ = 0;

  Path first{.slot = (function - text_address) / sizeof(Instruction)};
  flow_.function_at(first.slot);
  std::ranges::copy(arguments, &first.registers[first_argument]);
  first.registers[frame_pointer] = known(callers_frame + std::uint64_t{2} * frame_bytes);

  std::vector<Outcome> outcomes;
  for (std::vector<Path> pending = {first}; !pending.empty();) {
    Path path = std::move(pending.back());
    pending.pop_back();
    while (std::optional<Path> other = go_up_to(returned, path))
      pending.push_back(std::move(*other));
    if (path.units > limit) throw Overrun();
    outcomes.push_back({path.units, std::move(path.stack)});
  }
  return outcomes;
}

/// Always moves the path of the lowest rank, until all have become one that has returned.
void Meter::finish_function(Path& path) {
  std::vector<Path> waiting;  // The lowest rank is last.
  while (path.rank != returned || !waiting.empty()) {
    const std::uint32_t next = waiting.empty() ? returned : waiting.back().rank;
    if (path.rank < next) {
      if (std::optional<Path> other = go_up_to(next, path)) wait(std::move(*other), waiting);
      continue;
    }
    Path lowest = std::move(waiting.back());
    waiting.pop_back();
    if (path.rank == next) {
      merge(path, lowest);
      if (other_paths_ == 0) memory_->commit(path.stack);
    } else {
      wait(std::exchange(path, std::move(lowest)), waiting);
    }
  }
}

void Meter::wait(Path path, std::vector<Path>& waiting) {
  const auto place = std::ranges::lower_bound(waiting, path.rank, std::greater(), &Path::rank);
  if (place != waiting.end() && place->rank == path.rank) {
    merge(*place, path);
  } else {
    waiting.insert(place, std::move(path));
  }
}

void Meter::merge(Path& into, const Path& other) {
  into.units = std::max(into.units, other.units);
  for (int i = 0; i < frame_pointer; ++i)
    into.registers[i] = join(into.registers[i], other.registers[i]);
  memory_->join(into.stack, other.stack);
  --other_paths_;
}

void Meter::move(Path& path, std::size_t slot) const {
  path.rank = flow_.rank(path.slot, slot);
  path.slot = slot;
}

Meter::Path Meter::part(Path& path, std::size_t target) {
  Path other = path;
  ++other_paths_;
  move(other, target);
  move(path, path.slot + 1);
  return other;
}

std::optional<Meter::Path> Meter::go_up_to(std::uint32_t rank, Path& path) {
  while (path.rank < rank) {
    const Instruction instruction = text_[path.slot];
    Word& destination = path.registers[instruction.destination];
    const Word source = path.registers[instruction.source];
    const Word immediate = known(std::int64_t{instruction.immediate});
    const Word operand = takes_register(instruction) ? source : immediate;
    std::size_t next = path.slot + 1;
    ++path.units;

    switch (const Family family = family_of(instruction)) {
      case Family::alu64:
        destination = compute(arithmetic_of(instruction), destination, operand);
        break;
      // The linker lets none of these through but those that change the order of bytes.
      case Family::alu32: destination = {}; break;
      case Family::jump32: HT_UNREACHABLE();
      case Family::wide:
        destination = known(std::uint32_t(instruction.immediate) |
                            std::uint64_t(text_[next++].immediate) << 32);
        break;
      case Family::load:
        destination =
            memory_->load(displaced(source, instruction.offset), bytes_of(instruction), path.stack);
        break;
      case Family::store_constant:
      case Family::store:
        memory_->store(displaced(destination, instruction.offset), bytes_of(instruction),
                       family == Family::store ? source : immediate,
                       other_paths_ > 0 ? &path.stack : nullptr);
        break;
      case Family::jump: {
        const Test test = test_of(instruction);
        if (path.units > limit_) throw Overrun();
        if (test == Test::exit) {
          path.rank = returned;
          return std::nullopt;
        }
        if (test == Test::call) {
          HT_ASSERT(instruction.opcode == opcode::call && instruction.source != call_to_system);
          call_function(path, next + instruction.immediate);
        } else if (test != Test::always && !(destination.is_known() && operand.is_known())) {
          return part(path, next + instruction.offset);
        } else if (passes(test, destination.bits, operand.bits)) {
          next += instruction.offset;
        }
      }
    }
    move(path, next);
  }
  return std::nullopt;
}

void Meter::call_function(Path& path, std::size_t slot) {
  const Function& callee = flow_.function_at(slot);
  bool knows_arguments = true;
  for (int i = first_argument; i < first_preserved; ++i) {
    if (callee.arguments[i] && !path.registers[i].is_known()) knows_arguments = false;
  }
  if (callee.is_pure && !knows_arguments) {
    if (const std::optional<Summary>& summary = summary_of(slot, path.registers[frame_pointer])) {
      path.units += summary->units;
      path.registers[0] = summary->result;
      std::fill(&path.registers[first_argument], &path.registers[first_preserved], Word());
      return;
    }
  }
  enter(path, slot);
}

void Meter::enter(Path& path, std::size_t slot) {
  const auto saved = path.registers;
  const std::uint64_t frame_end = saved[frame_pointer].bits;
  HT_ASSERT(frame_end < callers_frame + std::uint64_t{deepest_call} * frame_bytes);
  const std::size_t call_site = std::exchange(path.slot, slot);
  path.rank = 0;
  path.registers[frame_pointer].bits += frame_bytes;

  finish_function(path);

  Memory::leave_frames(path.stack, frame_end);
  std::copy(saved.begin() + first_preserved, saved.end(), &path.registers[first_preserved]);
  path.slot = call_site;
}

const std::optional<Meter::Summary>& Meter::summary_of(std::size_t slot, Word frame) {
  const auto [entry, is_new] = summaries_.try_emplace(slot);
  if (!is_new) return entry->second;

  const std::int64_t limit = std::exchange(limit_, longest_summary);
  const int other_paths = other_paths_;
  Path path;
  path.registers[frame_pointer] = frame;
  try {
    enter(path, slot);
    entry->second = Summary{path.units, path.registers[0]};
  } catch (const Overrun&) {
    other_paths_ = other_paths;
  }
  limit_ = limit;
  return entry->second;
}

}  // namespace hardtack::sbpf
