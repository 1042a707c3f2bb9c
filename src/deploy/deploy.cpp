#include "deploy/deploy.h"

#include <cstdint>

#include "deploy/gce.h"
#include "deploy/linux.h"
#include "deploy/solana.h"
#include "support/error.h"

namespace hardtack {
namespace {

enum class Kind : std::uint8_t { ssh, gce, solana };

struct Scheme {
  std::string_view prefix;
  Kind kind;
  void (*deploy)(const std::filesystem::path& built, const std::string& destination,
                 const DeployOptions&);
};

// A plain URL is that of a Solana node, as providers hand them out.
constexpr Scheme schemes[] = {
    {.prefix = "ssh://", .kind = Kind::ssh, .deploy = deploy_over_ssh},
    {.prefix = "gce://", .kind = Kind::gce, .deploy = deploy_to_gce},
    {.prefix = "solana://", .kind = Kind::solana, .deploy = deploy_to_solana},
    {.prefix = "https://", .kind = Kind::solana, .deploy = deploy_to_solana},
    {.prefix = "http://", .kind = Kind::solana, .deploy = deploy_to_solana},
};

const Scheme& scheme_of(std::string_view destination) {
  for (const Scheme& scheme : schemes) {
    if (destination.starts_with(scheme.prefix)) return scheme;
  }
  // It is not quoted, since a URL may hold a token.
  throw UserError("the destination has no scheme that hardtack knows")
      .with_hint(
          "write ssh://HOST, gce://PROJECT/ZONE/INSTANCE, solana://devnet, "
          "solana://localhost:8899 or the URL of a Solana node");
}

void check_flags_suit(Kind kind, const DeployOptions& options) {
  if (kind != Kind::solana && options.solana != SolanaDeployOptions()) {
    throw UserError("--close, --tidy, --yes, --final and the flags of keys and fees are for Solana")
        .with_hint("leave them out; --remove undoes a deployment to a Linux machine");
  }
  if (kind == Kind::solana && options.host != LinuxDeployOptions()) {
    throw UserError(
        "--rollback, --remove and the flags of a service and its verification are for a Linux "
        "machine")
        .with_hint("leave them out; --close undoes a deployment to Solana");
  }
  if (kind != Kind::gce && options.gce != GceDeployOptions()) {
    throw UserError("--create and --machine-type are for Compute Engine")
        .with_hint("leave them out, or deploy to gce://PROJECT/ZONE/INSTANCE");
  }
}

}  // namespace

void deploy(const std::filesystem::path& built, const std::string& destination,
            const DeployOptions& options) {
  const Scheme& scheme = scheme_of(destination);
  check_flags_suit(scheme.kind, options);
  scheme.deploy(built, destination, options);
}

}  // namespace hardtack
