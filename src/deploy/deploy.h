// Takes a built model to where it works. Every kind of destination is safe to deploy to twice.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hardtack {

/// Keys are named by their files. Only the Solana client opens those.
struct SolanaDeployOptions {
  std::string keypair;
  std::string program_id;
  std::string upgrade_authority;
  std::string priority_fee;
  bool is_final = false;
  bool close = false;  ///< Undo the deployment instead.
  bool tidy = false;   ///< Only remove what interrupted work left behind.
  bool yes = false;    ///< To every question.

  bool operator==(const SolanaDeployOptions&) const = default;
};

/// What is empty or 0 was not given.
struct ServiceOptions {
  std::string listen;
  int port = 0;
  std::string token_file;
  bool no_token = false;  ///< Even if the server that is there has one.
  std::string server_flags;
  int health_timeout = 0;

  bool operator==(const ServiceOptions&) const = default;
};

/// How the model is tried on the host.
struct TrialOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> expected;
  std::optional<double> rtol;
  std::optional<double> atol;

  bool operator==(const TrialOptions&) const = default;
};

struct LinuxDeployOptions {
  std::string as;  ///< The name of the deployment, if not that of the server.
  bool user = false;
  bool system = false;
  bool rollback = false;
  bool remove = false;
  ServiceOptions service;
  TrialOptions trial;

  bool operator==(const LinuxDeployOptions&) const = default;
};

struct GceDeployOptions {
  bool create = false;
  std::string machine_type;

  bool operator==(const GceDeployOptions&) const = default;
};

struct DeployOptions {
  std::string name;  ///< Of the model or the server, if the folder holds several.
  bool dry_run = false;
  bool json = false;
  SolanaDeployOptions solana;
  LinuxDeployOptions host;
  GceDeployOptions gce;
};

/// The destination's scheme says how. That way prints its own progress and result, and may end the
/// process instead of returning.
void deploy(const std::filesystem::path& built, const std::string& destination,
            const DeployOptions& options);

}  // namespace hardtack
