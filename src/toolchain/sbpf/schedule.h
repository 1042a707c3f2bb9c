// Divides a model's run into transactions, and bounds their compute units for every input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/solana/compile.h"
#include "toolchain/sbpf/program.h"

namespace hardtack::sbpf {

/// The most compute units that one transaction may ask for.
constexpr std::int64_t transaction_limit = 1'400'000;

/// An ht_cost of runtime/solana/model.h, laid out as there.
struct StepCost {
  std::uint32_t to_start = 0;
  std::uint32_t per_tile = 0;
};

/// A linked program that holds a model's C. Its costs and budget may still be zeros, since the code
/// and every address stay as they are when the real ones are linked in.
struct ModelProgram {
  const Program& program;
  std::span<const solana::Step> steps;
  const solana::Layout& layout;
  std::span<const std::byte> weights;  ///< All the parts, wherever they will be kept.
  bool is_one_call = false;            ///< A run of one transaction gives ht_advance() no costs.
};

struct Schedule {
  /// What the entry point must give to ht_advance(). There is a cost for each step.
  std::vector<StepCost> costs;
  std::uint64_t budget = 0;

  // Bounds that hold for every input.
  /// For each call of ht_advance(). solana::transactions_of_run() adds the entry point's own work.
  std::vector<std::int64_t> advances;
  std::vector<std::int64_t> steps;  ///< For each step, over all the times that it runs.
};

/// A run whose bound fits one transaction gets exactly one. Throws UserError, naming the node, for
/// a loop that has no bound and for a tile that is too large for a transaction.
[[nodiscard]] Schedule plan_transactions(const ModelProgram& model);

}  // namespace hardtack::sbpf
