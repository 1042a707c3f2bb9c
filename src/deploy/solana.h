// Solana's clusters. The work is done by runtime/solana/host, which takes over the process: so a
// signal reaches it, and nothing goes on spending once the command is killed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "deploy/deploy.h"

namespace hardtack {

[[noreturn]] void deploy_to_solana(const std::filesystem::path& path,
                                   const std::string& destination, const DeployOptions& options);

struct LocalnetOptions {
  std::uint64_t port = 8899;
  int slot_milliseconds = 100;
  std::string genesis_hash;
  /// How often each fault strikes, by its flag.
  std::map<std::string, std::optional<double>> fault_rates;
  std::uint64_t seed = 0;
  bool json = false;
};

[[noreturn]] void serve_localnet(const LocalnetOptions& options);

}  // namespace hardtack
