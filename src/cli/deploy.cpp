#include "deploy/deploy.h"

#include "cli/common_flags.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack deploy dist/pi4 ssh://pi@raspberrypi.local --listen 0.0.0.0 --token-file token
  hardtack deploy dist/pi4 ssh://pi@raspberrypi.local --rollback
  hardtack deploy dist/linux-x86_64 gce://my-project/europe-west4-a/models --create
  hardtack deploy dist/solana solana://localhost:8899 --keypair id.json
  hardtack deploy dist/solana solana://devnet --keypair id.json
  hardtack deploy dist/solana solana://mainnet --priority-fee auto --dry-run
  hardtack deploy dist/solana solana://devnet --keypair id.json --close

It is safe to run again: it does only what is still to be done.
docs/deploying.md explains what goes on a Linux machine, and docs/solana-deploying.md
explains addresses, keys and costs.)";

struct Arguments {
  std::string built;
  std::string destination;
  DeployOptions options;
};

}  // namespace

Verb deploy_verb() {
  const auto arguments = std::make_shared<Arguments>();
  DeployOptions& options = arguments->options;
  const Flags flags = {
      {"BUILT", "", "What `build` wrote, such as dist/pi4", &arguments->built},
      {"DESTINATION", "",
       "ssh://[USER@]HOST[:PORT], gce://PROJECT/ZONE/INSTANCE, solana://CLUSTER or a node's URL",
       &arguments->destination},
      {"--name", "NAME", "Which model or server, if the folder holds several", &options.name},
      {"--dry-run", "", "Give the steps, and on Solana the cost, but change nothing",
       &options.dry_run},
  };
  LinuxDeployOptions& host = options.host;
  const Flags host_flags = {
      {"--rollback", "", "Return the host to the release before this one", &host.rollback},
      {"--remove", "", "Stop the service, and delete all that was deployed", &host.remove},
      {"--as", "NAME", "What to call it on the host (default: the server's name)", &host.as},
      {"--system", "", "Install for the system (default, given root or sudo)", &host.system},
      {"--user", "", "Install for the user who logs in", &host.user},
      {"--listen", "ADDRESS", "The IP address to serve on (default: 127.0.0.1)",
       &host.service.listen},
      {"--port", "N", "The port to serve on (default: 8000)", &host.service.port},
      {"--token-file", "FILE", "A file here, with the bearer token that clients must send",
       &host.service.token_file},
      {"--no-token", "", "Let a server that has a token go without", &host.service.no_token},
      {"--server-flags", "FLAGS", "More for the server, as in --server-flags='--workers 2'",
       &host.service.server_flags},
      {"--health-timeout", "SECONDS", "How long the server may take to be ready (default: 60)",
       &host.service.health_timeout},
      {"-i,--input", "INPUT...", "Inputs to verify with, as for `run` (default: seeded)",
       &host.trial.inputs},
      {"--expect", "OUTPUT...", "What they must give (default: what the build gives here)",
       &host.trial.expected},
      {"--rtol", "X", "The relative tolerance, as for `verify`", &host.trial.rtol},
      {"--atol", "X", "The absolute tolerance, as for `verify`", &host.trial.atol},
  };
  const Flags gce_flags = {
      {"--create", "", "Make the gce:// instance if it is missing", &options.gce.create},
      {"--machine-type", "TYPE", "Of the instance that --create makes (default: e2-standard-2)",
       &options.gce.machine_type},
  };
  const Flags solana_flags = {
      {"--close", "", "Close the Solana program and its accounts, and get their rent back",
       &options.solana.close},
      {"--tidy", "", "Close only what interrupted uploads and runs left behind",
       &options.solana.tidy},
      yes_flag(options.solana.yes),
      {"--keypair", "FILE", "Who pays (default: the Solana CLI's keypair)",
       &options.solana.keypair},
      {"--program-id", "FILE|ADDRESS",
       "The program (default: an address made from the payer's and the model's name)",
       &options.solana.program_id},
      {"--upgrade-authority", "FILE|ADDRESS", "Who may change the program (default: the payer)",
       &options.solana.upgrade_authority},
      {"--final", "", "Let nobody change or close the program again", &options.solana.is_final},
      priority_fee_flag(options.solana.priority_fee),
  };
  return {.name = "deploy",
          .summary = "Put a built model on a Linux machine or a Solana cluster",
          .examples = examples,
          .flags = {flags, host_flags, gce_flags, solana_flags, {json_flag(options.json)}},
          .run = [arguments] {
            deploy(arguments->built, arguments->destination, arguments->options);
            return 0;
          }};
}

}  // namespace hardtack::cli
