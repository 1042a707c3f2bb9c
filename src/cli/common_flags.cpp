#include "cli/common_flags.h"

#include <algorithm>

#include "support/text.h"

namespace hardtack::cli {

std::vector<std::string> distinct_items(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (const std::string& item : split(list, ',')) {
      if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
    }
  }
  return items;
}

Flags declare(RunOptions& options) {
  return {
      {"--threads", "N", "How many threads to run on (default: 1)", &options.threads},
      {"--seed", "N", "The seed of random operators and made-up inputs (default: 0)",
       &options.seed},
      {"--keypair", "FILE", "Who pays on a Solana cluster (default: the Solana CLI's keypair)",
       &options.cluster.keypair},
      {"--program-id", "FILE|ADDRESS",
       "The program there (default: the one that the payer deployed)", &options.cluster.program_id},
      priority_fee_flag(options.cluster.priority_fee),
      yes_flag(options.cluster.yes),
  };
}

Flag on_flag(std::string& url) {
  return {"--on", "URL",
          "Run on ssh://[USER@]HOST[:PORT], solana://CLUSTER or host; without -t, build for it too",
          &url};
}

Flag json_flag(bool& json) { return {"--json", "", "Print the result as JSON", &json}; }

Flag priority_fee_flag(std::string& fee) {
  return {"--priority-fee", "auto|N", "Micro-lamports for each compute unit (default: 0)", &fee};
}

Flag yes_flag(bool& yes) { return {"-y,--yes", "", "Spend on mainnet without asking", &yes}; }

}  // namespace hardtack::cli
