// Meters a model's ht_advance() one step at a time, and follows its table of steps.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "toolchain/sbpf/meter/meter.h"
#include "toolchain/sbpf/schedule.h"

namespace hardtack::sbpf {

/// The compute units that a run has taken, up to some step.
struct Tally {
  std::vector<std::int64_t> advances = {0};  ///< For each call of ht_advance(), with this one.
  std::int64_t charged = 0;                  ///< To the budget of this one.
  std::vector<std::int64_t> steps;
  bool depends_on_data = false;  ///< Other inputs take other steps, and come no later.
};

class Stepper {
 public:
  /// Bounds a call of ht_advance() that does no more than these tiles of one step. Throws Overrun
  /// beyond the limit.
  using Advance =
      std::function<std::int64_t(std::int64_t begin, std::int64_t end, std::int64_t limit)>;
  /// Must advance through all of the step's tiles, in order. A check or a jump has none.
  using Visit = std::function<void(int step, const Advance& advance, Tally& tally)>;

  explicit Stepper(const ModelProgram& model);

  /// Visits the steps of every run there can be. Where two runs meet, it keeps the tally of the one
  /// that has made more calls, or else has been charged more.
  Tally walk(const Visit& visit);

  /// Bounds one call of ht_advance() that does a whole run, of a model that has no jump. With no
  /// costs, it gets a null pointer.
  std::int64_t run_at_once(std::span<const StepCost> costs, std::uint64_t budget);

 private:
  struct Run {
    Memory memory;
    Tally tally;
  };

  /// Gives the steps that may come next.
  std::vector<int> take_step(int step, Run& run, const Visit& visit);

  std::span<const solana::Step> steps_;
  std::uint64_t ht_advance_;
  Meter meter_;
  std::vector<std::uint64_t> areas_;
  std::vector<StepCost> costs_;
  Memory at_start_;
  std::uint64_t areas_address_ = 0;
  std::uint64_t costs_address_ = 0;
};

}  // namespace hardtack::sbpf
