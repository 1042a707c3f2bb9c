// Takes a built model to where it works. Every kind of destination is safe to deploy to twice.
#pragma once

#include <filesystem>
#include <string>

namespace hardtack {

/// Keys are named by their files. Only the Solana client opens those.
struct SolanaDeployOptions {
  std::string keypair;
  std::string program_id;
  std::string upgrade_authority;
  std::string priority_fee;
  bool is_final = false;
};

struct DeployOptions {
  std::string name;  ///< Of the model, if the folder holds several.
  bool dry_run = false;
  bool close = false;  ///< Undo the deployment instead.
  bool tidy = false;   ///< Only remove what interrupted work left behind.
  bool yes = false;    ///< To every question.
  bool json = false;
  SolanaDeployOptions solana;
};

/// The destination's scheme says how. That way prints its own progress and result, and may end the
/// process instead of returning.
void deploy(const std::filesystem::path& built, const std::string& destination,
            const DeployOptions& options);

}  // namespace hardtack
