// A planned model becomes a program: it is compiled, linked, metered, and linked with its costs.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "backend/solana/transactions.h"
#include "package/manifest.h"
#include "toolchain/sbpf/schedule.h"
#include "toolchain/toolchain.h"

namespace hardtack {

struct SolanaProgramInput {
  const solana::Compilation& compilation;
  std::string name;
  /// For the weights, which otherwise go there only if the program cannot hold them.
  bool wants_accounts = false;
  const Toolchain& toolchain;
  std::filesystem::path scratch;
};

struct SolanaProgram {
  std::vector<std::byte> file;     ///< NAME.so
  std::vector<std::byte> weights;  ///< All the parts, wherever they are kept.
  solana::EntryPoint entry;
  sbpf::Schedule schedule;
  std::vector<solana::Transaction> transactions;
};

/// Throws UserError if the code is too large for Solana, or its work has no bound.
SolanaProgram build_solana_program(const SolanaProgramInput& input);

ManifestProgram describe_program(const SolanaProgram& program);

}  // namespace hardtack
