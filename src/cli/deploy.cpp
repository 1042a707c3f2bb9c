#include "deploy/deploy.h"

#include "cli/model_flags.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack deploy dist/solana solana://localhost:8899 --keypair id.json
  hardtack deploy dist/solana solana://devnet --keypair id.json
  hardtack deploy dist/solana solana://mainnet --priority-fee auto --dry-run
  hardtack deploy dist/solana solana://devnet --keypair id.json --close

It is safe to run again: it does only what is still to be done.
docs/solana-deploying.md explains addresses, keys and costs.)";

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
      {"BUILT", "", "What `build` wrote, such as dist/solana", &arguments->built},
      {"DESTINATION", "", "solana://devnet, testnet, mainnet or HOST[:PORT], or a node's URL",
       &arguments->destination},
      {"--name", "NAME", "Which model, if the folder holds several", &options.name},
      {"--dry-run", "", "Give the steps and the cost, and send nothing", &options.dry_run},
      {"--close", "", "Close the program and its accounts, and get their rent back",
       &options.close},
      {"--tidy", "", "Close only what interrupted uploads and runs left behind", &options.tidy},
      {"-y,--yes", "", "Spend on mainnet without asking", &options.yes},
  };
  const Flags solana_flags = {
      {"--keypair", "FILE", "Who pays (default: the Solana CLI's keypair)",
       &options.solana.keypair},
      {"--program-id", "FILE|ADDRESS",
       "The program (default: an address made from the payer's and the model's name)",
       &options.solana.program_id},
      {"--upgrade-authority", "FILE|ADDRESS", "Who may change the program (default: the payer)",
       &options.solana.upgrade_authority},
      {"--final", "", "Let nobody change or close the program again", &options.solana.is_final},
      {"--priority-fee", "auto|N", "Micro-lamports for each compute unit (default: 0)",
       &options.solana.priority_fee},
  };
  return {.name = "deploy",
          .summary = "Put a built model on a Solana cluster",
          .examples = examples,
          .flags = {flags, solana_flags, {json_flag(options.json)}},
          .run = [arguments] {
            deploy(arguments->built, arguments->destination, arguments->options);
            return 0;
          }};
}

}  // namespace hardtack::cli
