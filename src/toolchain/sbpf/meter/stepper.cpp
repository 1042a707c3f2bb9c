#include "toolchain/sbpf/meter/stepper.h"

#include <algorithm>
#include <map>
#include <utility>

#include "support/error.h"

namespace hardtack::sbpf {
namespace {

using Kind = solana::Step::Kind;

/// With this cost for every step, a budget pays for entering one step, and for some of its tiles.
constexpr StepCost prohibitive = {.to_start = 0xffffffff, .per_tile = 1};

constexpr std::uint64_t cursor_address = callers_frame;

/// Of a loop that the data may end at any turn.
constexpr int most_uncertain_turns = 1024;

std::uint64_t address_of(const Program& program, std::string_view function) {
  const auto symbol = program.symbols.find(function);
  HT_ASSERT(symbol != program.symbols.end());
  return symbol->second.address;
}

bool leaves_a_loop(std::span<const solana::Step> steps, int step) {
  const solana::Step& last = steps[steps[step].target - 1];
  return last.kind == Kind::jump && last.target <= step;
}

std::int64_t most_units(std::span<const Outcome> outcomes) {
  return std::ranges::max(outcomes, {}, &Outcome::units).units;
}

bool is_later(const Tally& a, const Tally& b) {
  return std::pair(a.advances.size(), a.charged) > std::pair(b.advances.size(), b.charged);
}

}  // namespace

Stepper::Stepper(const ModelProgram& model)
    : steps_(model.steps),
      ht_advance_(address_of(model.program, "ht_advance")),
      meter_(model.program),
      costs_(model.steps.size(), prohibitive),
      at_start_(model.program.data) {
  const solana::Layout& layout = model.layout;
  constexpr std::int64_t seed_bytes = 8;
  for (const std::int64_t bytes :
       {layout.inputs.bytes, layout.outputs.bytes, layout.workspace_bytes, seed_bytes}) {
    areas_.push_back(at_start_.add_unknowns(bytes));
  }
  std::span<const std::byte> weights = model.weights;
  for (const std::int64_t bytes : layout.weights_parts) {
    areas_.push_back(at_start_.add_constants(weights.first(bytes)));
    weights = weights.subspan(bytes);
  }
  areas_address_ = at_start_.add_constants(std::as_bytes(std::span(areas_)));
  costs_address_ = at_start_.add_constants(std::as_bytes(std::span(costs_)));
}

std::vector<int> Stepper::take_step(int step, Run& run, const Visit& visit) {
  std::vector<Outcome> outcomes;
  const Advance advance = [&](std::int64_t begin, std::int64_t end, std::int64_t limit) {
    run.memory.store(known(cursor_address), 4, known(step));
    run.memory.store(known(cursor_address + 4), 4, known(begin));
    const Word arguments[] = {known(areas_address_), known(cursor_address), known(costs_address_),
                              known(prohibitive.to_start + (end - begin))};
    outcomes = meter_.call(ht_advance_, arguments, run.memory, limit);
    return most_units(outcomes);
  };
  visit(step, advance, run.tally);

  // A run that fails a check costs no more than one that goes on.
  if (steps_[step].kind == Kind::check) return {step + 1};
  std::vector<int> next;
  for (const Outcome& outcome : outcomes) {
    const Word cursor = run.memory.load(known(cursor_address), 4, outcome.stack);
    HT_ASSERT(cursor.is_known());
    next.push_back(static_cast<int>(cursor.bits));
  }
  return next;
}

std::int64_t Stepper::run_at_once(std::span<const StepCost> costs, std::uint64_t budget) {
  Memory memory = at_start_;
  memory.store(known(cursor_address), 8, known(0));
  const Word arguments[] = {known(areas_address_), known(cursor_address),
                            known(costs.empty() ? 0 : memory.add_constants(std::as_bytes(costs))),
                            known(budget)};
  return most_units(meter_.call(ht_advance_, arguments, memory, transaction_limit));
}

Tally Stepper::walk(const Visit& visit) {
  // The earliest run goes first, so both arms of a branch are done before what follows them.
  std::map<int, Run> runs;
  runs.emplace(0, Run{at_start_, {.steps = std::vector<std::int64_t>(steps_.size())}});
  const auto arrive = [&](int step, Run run) {
    const auto there = runs.find(step);
    if (there == runs.end()) {
      runs.emplace(step, std::move(run));
      return;
    }
    there->second.memory.join(run.memory);
    if (is_later(run.tally, there->second.tally)) there->second.tally = std::move(run.tally);
  };

  std::map<int, int> uncertain_turns;
  while (runs.begin()->first < std::ssize(steps_)) {
    auto first = runs.extract(runs.begin());
    const int step = first.key();
    Run& run = first.mapped();
    const std::vector<int> next = take_step(step, run, visit);
    if (next.size() == 1) {
      if (next.front() != step + 1) uncertain_turns.erase(step);
    } else {
      if (leaves_a_loop(steps_, step) && ++uncertain_turns[step] > most_uncertain_turns) {
        throw UserError("{}: the data decides when this loop ends, and it may turn over {} times",
                        to_string(steps_[step].origin), most_uncertain_turns)
            .with_hint("a run on Solana needs a bound: give the loop a constant trip count");
      }
      run.tally.depends_on_data = true;
    }
    for (const int other : std::span(next).subspan(1)) arrive(other, run);
    arrive(next.front(), std::move(run));
  }
  return runs.begin()->second.tally;
}

}  // namespace hardtack::sbpf
