#include "backend/solana/transactions.h"

#include <algorithm>

#include "runtime/solana/program/interface.h"
#include "support/error.h"

namespace hardtack::solana {
namespace {

constexpr std::int64_t largest_transaction = 1232;
constexpr std::int64_t address_bytes = 32;
constexpr std::int64_t signature_bytes = 64;

/// The index of its program, then its accounts' indices and its data, each after a count.
constexpr std::int64_t instruction_bytes(std::int64_t accounts, std::int64_t data) {
  return 1 + 1 + accounts + (data < 128 ? 1 : 2) + data;
}

/// In the legacy format, as runtime/solana/host/client.py writes it.
std::int64_t size_of(const EntryPoint& entry, const Transaction& transaction) {
  const std::int64_t weights = entry.weights_accounts();
  // Three counts, the header and the blockhash. The payer signs, and there are two programs.
  std::int64_t bytes = 3 + 3 + 32 + signature_bytes + 3 * address_bytes;
  // The limits on compute units and on loaded data, and the price.
  bytes += 2 * instruction_bytes(0, 5) + instruction_bytes(0, 9);
  if (transaction.calls) {
    if (entry.heap_bytes() > default_heap_bytes) bytes += instruction_bytes(0, 5);
    const std::int64_t data = std::int64_t{sizeof(ht_start_data)} + entry.layout.inputs.bytes;
    return bytes + weights * address_bytes + instruction_bytes(weights, data);
  }
  bytes += address_bytes;  // Of the run.
  if (transaction.begins) {
    constexpr std::int64_t create_account = instruction_bytes(2, 4 + 8 + 8 + address_bytes);
    bytes += signature_bytes + address_bytes + create_account;
    bytes += instruction_bytes(2, sizeof(ht_start_data));
  }
  if (transaction.bytes_written > 0)
    bytes += instruction_bytes(2, std::int64_t{sizeof(ht_write_data)} + transaction.bytes_written);
  if (transaction.steps)
    bytes += weights * address_bytes + instruction_bytes(2 + weights, sizeof(ht_step_data));
  return bytes;
}

// What the runtime charges.
constexpr std::int64_t builtin_units = 150;  ///< For a limit, a price or a new account.
constexpr std::int64_t units_per_heap_page = 8;
constexpr std::int64_t return_units(std::int64_t bytes) { return 100 + bytes / 250; }
constexpr std::int64_t copy_units = 10;  ///< Up to 2,500 bytes.

// Bounds on the entry point's own instructions, which tests/solana_program/test_client.py checks.
constexpr std::int64_t call_units = 100;
constexpr std::int64_t begin_units = 200;
constexpr std::int64_t write_units = 200;
constexpr std::int64_t step_units = 250;
constexpr std::int64_t units_per_weights_part = 100;

std::int64_t entry_units(const EntryPoint& entry, const Transaction& transaction) {
  const std::int64_t weights = units_per_weights_part * std::ssize(entry.layout.weights_parts);
  std::int64_t units = 3 * builtin_units;
  if (transaction.calls) {
    const std::int64_t more_pages = (entry.heap_bytes() - 1) / default_heap_bytes;
    if (more_pages > 0) units += builtin_units + more_pages * units_per_heap_page;
    units += call_units + weights + return_units(entry.layout.outputs.bytes);
  }
  if (transaction.begins) units += builtin_units + begin_units + copy_units;
  if (transaction.bytes_written > 0) units += write_units + copy_units;
  if (transaction.steps) units += step_units + weights + return_units(1);
  HT_ASSERT(units <= most_entry_units);
  return units;
}

/// The last of them takes the first step.
std::vector<Transaction> writing_inputs(const EntryPoint& entry) {
  std::vector<Transaction> transactions;
  for (std::int64_t left = entry.layout.inputs.bytes;;) {
    Transaction next{.begins = transactions.empty(), .bytes_written = left, .steps = true};
    if (size_of(entry, next) > largest_transaction) {
      next.steps = false;
      next.bytes_written -= std::max<std::int64_t>(0, size_of(entry, next) - largest_transaction);
    }
    transactions.push_back(next);
    if (next.steps) return transactions;
    left -= next.bytes_written;
  }
}

}  // namespace

bool is_one_call(const EntryPoint& entry) {
  return entry.has_call && size_of(entry, {.calls = true}) <= largest_transaction;
}

std::vector<Transaction> transactions_of_run(const EntryPoint& entry,
                                             std::span<const std::int64_t> advance_units) {
  HT_ASSERT(advance_units.size() == 1 || (!advance_units.empty() && !entry.has_call));
  std::vector<Transaction> transactions =
      is_one_call(entry) ? std::vector<Transaction>{{.calls = true}} : writing_inputs(entry);
  transactions.back().compute_units = advance_units.front();
  for (const std::int64_t units : advance_units.subspan(1))
    transactions.push_back({.steps = true, .compute_units = units});
  for (Transaction& transaction : transactions)
    transaction.compute_units += entry_units(entry, transaction);
  return transactions;
}

}  // namespace hardtack::solana
