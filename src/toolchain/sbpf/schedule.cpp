// The meter goes through the model three times: tile by tile and step by step, which give the
// costs; and then, unless one transaction will do, in the very ranges of tiles that ht_advance()
// will choose by those costs.
#include "toolchain/sbpf/schedule.h"

#include <algorithm>
#include <limits>

#include "backend/solana/transactions.h"
#include "support/error.h"
#include "toolchain/sbpf/meter/stepper.h"

namespace hardtack::sbpf {
namespace {

/// What a transaction has for the model.
constexpr std::int64_t room = transaction_limit - solana::most_entry_units;
constexpr std::int64_t most_transactions = 10'000;
constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();

/// For a run that fits one transaction, though its costs, which are rougher, may add up to more.
constexpr std::uint64_t ample_budget = room * room;

/// What a step took, over all the times that it was visited.
struct Survey {
  std::int64_t dearest_tile = 0;
  std::int64_t saved = 0;  ///< By doing all its tiles in one call.
  std::int64_t calls_saved = 0;

  StepCost cost() const {
    const std::int64_t per_call =
        calls_saved == 0 ? dearest_tile : std::max<std::int64_t>(0, saved / calls_saved);
    const std::int64_t per_tile = dearest_tile - per_call;
    // A kernel may do some of a call's work again for each row of tiles, and a range may start just
    // before a row ends.
    const std::int64_t to_start = calls_saved == 0 ? per_call : 2 * per_call;
    return {static_cast<std::uint32_t>(std::min(to_start, room - per_tile)),
            static_cast<std::uint32_t>(per_tile)};
  }
};

std::int64_t charge(StepCost cost, std::int64_t tiles) {
  return cost.to_start + tiles * cost.per_tile;
}

class Planner {
 public:
  explicit Planner(const ModelProgram& model)
      : steps_(model.steps),
        is_one_call_(model.is_one_call),
        stepper_(model),
        surveys_(model.steps.size()) {}

  Schedule plan() {
    walk_by_tiles();
    Tally tally = walk_by_steps();
    for (const Survey& survey : surveys_) costs_.push_back(survey.cost());
    if (tally.advances.front() <= room) {
      return {costs_, ample_budget, {tightened(tally.advances.front())}, tally.steps};
    }

    do {
      costs_were_low_ = false;
      tally = walk_by_transactions();
    } while (costs_were_low_);
    if (tally.depends_on_data) {
      std::ranges::fill(tally.advances, room);
      tally.advances.back() = tally.charged;
    }
    return {costs_, room, tally.advances, tally.steps};
  }

 private:
  /// Bounds one tile, or a step that has none.
  std::int64_t one_tile(int step, const Stepper::Advance& advance, std::int64_t tile) const {
    try {
      return advance(tile, std::min(tile + 1, steps_[step].tiles), room);
    } catch (const Overrun&) {
      throw UserError(
          "{}: the smallest piece of its work may take more than the {} compute units of a "
          "transaction",
          to_string(steps_[step].origin), transaction_limit)
          .with_hint("give it smaller tensors with --shape, or cut it off with --from or --to");
    }
  }

  void walk_by_tiles() {
    stepper_.walk([&](int step, const Stepper::Advance& advance, Tally& tally) {
      Survey& survey = surveys_[step];
      const std::int64_t calls = std::max<std::int64_t>(1, steps_[step].tiles);
      for (std::int64_t tile = 0; tile < calls; ++tile) {
        const std::int64_t units = one_tile(step, advance, tile);
        survey.dearest_tile = std::max(survey.dearest_tile, units);
        survey.saved += units;
        tally.charged += units;
        if (tally.charged > most_transactions * room) {
          throw UserError("{}: a run takes about {} transactions, and is not yet past this node",
                          to_string(steps_[step].origin), most_transactions)
              .with_hint("the model is too large for Solana");
        }
      }
      survey.calls_saved += calls - 1;
    });
  }

  Tally walk_by_steps() {
    return stepper_.walk([&](int step, const Stepper::Advance& advance, Tally& tally) {
      const std::int64_t units = advance(0, steps_[step].tiles, no_limit);
      surveys_[step].saved -= units;
      tally.steps[step] += units;
      tally.advances.back() = tally.charged += units;
    });
  }

  /// Step by step, the meter counts the start and the end of ht_advance() each time, which matters
  /// in a small model.
  std::int64_t tightened(std::int64_t by_steps) {
    if (std::ranges::count(steps_, solana::Step::Kind::jump_unless, &solana::Step::kind) > 0)
      return by_steps;
    const std::span<const StepCost> costs = is_one_call_ ? std::span<StepCost>() : costs_;
    try {
      return std::min(by_steps, stepper_.run_at_once(costs, ample_budget));
    } catch (const Overrun&) {
      return by_steps;  // Past a check, it knows less of the workspace.
    }
  }

  /// Deals out the tiles as ht_advance() does, and checks the costs against each range.
  Tally walk_by_transactions() {
    return stepper_.walk([&](int step, const Stepper::Advance& advance, Tally& tally) {
      const StepCost cost = costs_[step];
      for (std::int64_t begin = 0;;) {
        if (const std::int64_t spare = room - tally.charged - cost.to_start; spare >= 0) {
          std::int64_t tiles = steps_[step].tiles - begin;
          if (tiles * cost.per_tile > spare) tiles = spare / cost.per_tile;
          const std::int64_t units = advance(begin, begin + tiles, no_limit);
          raise_cost(step, units - charge(costs_[step], tiles));
          tally.charged += charge(cost, tiles);
          tally.advances.back() += units;
          tally.steps[step] += units;
          begin += tiles;
          if (begin == steps_[step].tiles) return;
        }
        tally.advances.push_back(0);
        tally.charged = 0;
      }
    });
  }

  void raise_cost(int step, std::int64_t shortfall) {
    if (shortfall <= 0) return;
    costs_[step].to_start += shortfall;
    HT_ASSERT(charge(costs_[step], 1) <= room);
    costs_were_low_ = true;
  }

  std::span<const solana::Step> steps_;
  bool is_one_call_;
  Stepper stepper_;
  std::vector<Survey> surveys_;
  std::vector<StepCost> costs_;
  bool costs_were_low_ = false;
};

}  // namespace

Schedule plan_transactions(const ModelProgram& model) { return Planner(model).plan(); }

}  // namespace hardtack::sbpf
