// The on-chain program around a model: runtime/solana/program.c, less what the model cannot need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/footprint.h"
#include "backend/solana/compile.h"

namespace hardtack::solana {

/// What the linker must add: all the weights unless they are in accounts, and the steps' costs.
inline constexpr const char* weights_symbol = "ht_linked_weights";
inline constexpr const char* costs_symbol = "ht_linked_costs";

struct EntryPoint {
  Layout layout;
  /// Tells this model, as it is compiled, from any other. Never 0.
  std::uint64_t build = 0;
  /// For each part, in hexadecimal. Empty if the weights are in the program.
  std::vector<std::string> weights_digests;
  bool has_call = false;  ///< The instruction that runs the model on the heap.
  bool has_runs = false;  ///< Those that run it in an account.

  std::int64_t weights_accounts() const { return std::ssize(weights_digests); }
  std::int64_t heap_bytes() const;  ///< That a call must ask for.
  // Of a run's account.
  std::int64_t inputs_offset() const;
  std::int64_t run_bytes() const;
};

struct EntryPointNeeds {
  const Layout& layout;
  std::string_view source;             ///< The model's C.
  std::span<const std::byte> weights;  ///< All the parts.
  bool weights_in_accounts = false;
  /// Whether the model's compute units fit one transaction. It is always safe to say no.
  bool takes_one_step = false;
};

/// Why a run, or all that a transaction loads, is too large for Solana.
std::optional<std::string> limit_passed(const Footprint& footprint);

/// For a model that passes no limit.
[[nodiscard]] EntryPoint design_entry_point(const EntryPointNeeds& needs);

/// The whole program's C, which includes only what the model's does.
std::string print_program(const EntryPoint& entry, std::string_view model_source);

}  // namespace hardtack::solana
