// NAME.idl.json: all that a client needs to know of a model's program. It is in Anchor's format,
// with what that cannot say under "hardtack". docs/solana-program.md describes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "backend/solana/transactions.h"
#include "package/manifest.h"

namespace hardtack {

inline constexpr int idl_format = 1;

struct SolanaInterface {
  std::string name;
  std::span<const ManifestPort> inputs;
  std::span<const ManifestPort> outputs;
  std::span<const solana::Step> steps;
  const solana::EntryPoint& entry;
  std::span<const solana::Transaction> transactions;
  std::uint64_t step_budget = 0;  ///< For ht_advance().
};

Extents fixed_shape(const ManifestPort& port);

/// It names the files NAME.so and, if the weights are in accounts, NAME.weights.K from 0 on.
std::string print_idl(const SolanaInterface& program);

}  // namespace hardtack
