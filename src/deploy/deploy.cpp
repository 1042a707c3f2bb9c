#include "deploy/deploy.h"

#include "deploy/solana.h"
#include "support/error.h"

namespace hardtack {
namespace {

struct Scheme {
  std::string_view prefix;
  /// The target of what can go there.
  std::string_view target;
  void (*deploy)(const Built&, const std::string& destination, const DeployOptions&);
};

// A plain URL is that of a Solana node, as providers hand them out.
constexpr Scheme schemes[] = {
    {"solana://", "solana", deploy_to_solana},
    {"https://", "solana", deploy_to_solana},
    {"http://", "solana", deploy_to_solana},
};

const Scheme& scheme_of(std::string_view destination) {
  for (const Scheme& scheme : schemes) {
    if (destination.starts_with(scheme.prefix)) return scheme;
  }
  // It is not quoted, since a URL may hold a token.
  throw UserError("the destination has no scheme that hardtack knows")
      .with_hint("write solana://devnet, solana://localhost:8899 or the URL of a Solana node");
}

}  // namespace

void deploy(const std::filesystem::path& path, const std::string& destination,
            const DeployOptions& options) {
  const Scheme& scheme = scheme_of(destination);
  if (!is_built(path)) {
    throw UserError("{} is not a built model", path.string())
        .with_hint("run `hardtack build MODEL -t {0}`, and deploy dist/{0}", scheme.target);
  }
  const Built built = open_built(path, options.name, scheme.target);
  if (built.target != scheme.target) {
    throw UserError("{} is built for {}, which cannot go there", path.string(), built.target)
        .with_hint("run `hardtack build MODEL -t {0}`, and deploy dist/{0}", scheme.target);
  }
  scheme.deploy(built, destination, options);
}

}  // namespace hardtack
