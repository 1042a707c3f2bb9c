#include "toolchain/sbpf/meter/flow.h"

#include <algorithm>
#include <set>

#include "toolchain/sbpf/opcodes.h"

namespace hardtack::sbpf {
namespace {

using Slots = std::vector<std::size_t>;
using Registers = decltype(Function::arguments);

constexpr Registers argument_registers = 0b111110;

Slots successors(std::span<const Instruction> text, std::size_t slot) {
  const Instruction instruction = text[slot];
  if (instruction.opcode == opcode::load_wide) return {slot + 2};
  if (instruction.opcode == opcode::exit) return {};
  if (family_of(instruction) != Family::jump || test_of(instruction) == Test::call) {
    return slot + 1 < text.size() ? Slots{slot + 1} : Slots{};
  }
  const std::size_t target = slot + 1 + instruction.offset;
  return instruction.opcode == opcode::jump ? Slots{target} : Slots{target, slot + 1};
}

/// A function's instructions, numbered in reverse postorder: only a loop's edge leads backwards.
struct Body {
  Slots slots;
  std::vector<std::vector<std::size_t>> predecessors;
};

Body find_body(std::span<const Instruction> text, std::size_t start) {
  Body body;
  std::set<std::size_t> seen = {start};
  std::vector<std::pair<std::size_t, Slots>> trail = {{start, successors(text, start)}};
  while (!trail.empty()) {
    auto& [slot, untried] = trail.back();
    if (untried.empty()) {
      body.slots.push_back(slot);
      trail.pop_back();
      continue;
    }
    const std::size_t next = untried.back();
    untried.pop_back();
    if (seen.insert(next).second) trail.emplace_back(next, successors(text, next));
  }
  std::ranges::reverse(body.slots);

  std::map<std::size_t, std::size_t> numbers;
  for (std::size_t i = 0; i < body.slots.size(); ++i) numbers[body.slots[i]] = i;
  body.predecessors.resize(body.slots.size());
  for (std::size_t i = 0; i < body.slots.size(); ++i) {
    for (const std::size_t next : successors(text, body.slots[i]))
      body.predecessors[numbers[next]].push_back(i);
  }
  return body;
}

/// The instructions that lead back to `head`. There are none unless it is the head of a loop.
std::set<std::size_t> loop_of(const Body& body, std::size_t head) {
  std::set<std::size_t> members;
  std::vector<std::size_t> pending = {head};
  while (!pending.empty()) {
    const std::size_t member = pending.back();
    pending.pop_back();
    for (const std::size_t before : body.predecessors[member]) {
      if (before > head && members.insert(before).second) pending.push_back(before);
    }
  }
  return members;
}

class Ranker {
 public:
  Ranker(const Body& body, std::span<Rank> ranks)
      : body_(body), ranks_(ranks), is_ranked_(body.slots.size()) {}

  /// Ranks an instruction, and the whole of its loop if it is the head of one.
  void rank(std::size_t number) {
    if (is_ranked_[number]) return;
    is_ranked_[number] = true;
    Rank& own = ranks_[body_.slots[number]];
    own.forwards = next_++;
    for (const std::size_t member : loop_of(body_, number)) rank(member);
    own.backwards = next_++;
  }

 private:
  const Body& body_;
  std::span<Rank> ranks_;
  std::vector<bool> is_ranked_;
  std::uint32_t next_ = 0;
};

struct Use {
  Registers reads;
  Registers writes;
  bool is_pure = true;
};

Use use_by(Flow& flow, std::size_t slot, Instruction instruction) {
  const Registers destination = 1U << instruction.destination;
  const Registers source = 1U << instruction.source;
  const Registers operand = takes_register(instruction) ? source : Registers();
  const bool is_in_frame = instruction.destination == frame_pointer;
  switch (family_of(instruction)) {
    case Family::wide: return {{}, destination};
    case Family::load: return {source, destination};
    case Family::store_constant: return {destination, {}, is_in_frame};
    case Family::store: return {destination | source, {}, is_in_frame};
    case Family::alu32: return {destination, destination};
    case Family::alu64:
      return {arithmetic_of(instruction) == Arithmetic::move ? operand : destination | operand,
              destination};
    case Family::jump:
    case Family::jump32: break;
  }
  if (test_of(instruction) != Test::call) return {destination | operand};
  if (instruction.opcode != opcode::call || instruction.source == call_to_system) {
    return {argument_registers, argument_registers, false};
  }
  const Function& callee = flow.function_at(slot + 1 + instruction.immediate);
  return {callee.arguments, argument_registers, callee.is_pure};
}

Registers live_at_entry(const Body& body, std::span<const Use> uses) {
  std::vector<Registers> live_after(uses.size());
  const auto live_before = [&](std::size_t i) {
    return uses[i].reads | (live_after[i] & ~uses[i].writes);
  };
  for (bool changed = true; changed;) {
    const std::vector<Registers> earlier = live_after;
    for (std::size_t i = uses.size(); i-- > 0;) {
      for (const std::size_t before : body.predecessors[i]) live_after[before] |= live_before(i);
    }
    changed = live_after != earlier;
  }
  return live_before(0);
}

}  // namespace

const Function& Flow::function_at(std::size_t slot) {
  // A function that is recursive finds itself here, as impure.
  const auto [entry, is_new] = functions_.try_emplace(slot);
  if (!is_new) return entry->second;

  const Body body = find_body(text_, slot);
  Ranker ranker(body, ranks_);
  std::vector<Use> uses;
  for (std::size_t i = 0; i < body.slots.size(); ++i) {
    ranker.rank(i);
    uses.push_back(use_by(*this, body.slots[i], text_[body.slots[i]]));
  }
  return entry->second = {.is_pure = std::ranges::all_of(uses, &Use::is_pure),
                          .arguments = live_at_entry(body, uses) & argument_registers};
}

}  // namespace hardtack::sbpf
