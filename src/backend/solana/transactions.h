// The transactions that a client sends for one run, and what they cost besides the model itself.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/solana/entry_point.h"

namespace hardtack::solana {

/// What a transaction has without asking.
inline constexpr std::int64_t default_heap_bytes = std::int64_t{32} * 1024;

/// At least what any transaction of any model spends outside ht_advance().
inline constexpr std::int64_t most_entry_units = 3000;

/// Its instructions come in this order, after those that set its limits and its price.
struct Transaction {
  bool calls = false;
  bool begins = false;  ///< It creates the run's account too.
  std::int64_t bytes_written = 0;
  bool steps = false;
  std::int64_t compute_units = 0;  ///< A bound on all that it is charged for.
};

/// Whether the program has the call, and a transaction has room for it.
bool is_one_call(const EntryPoint& entry);

/// As few as can be, up to the one that finishes the run. `advance_units` bounds each call of
/// ht_advance().
[[nodiscard]] std::vector<Transaction> transactions_of_run(
    const EntryPoint& entry, std::span<const std::int64_t> advance_units);

}  // namespace hardtack::solana
