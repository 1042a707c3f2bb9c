#include "deploy/solana.h"

#include "driver/built.h"
#include "run/solana/host.h"
#include "support/error.h"

namespace hardtack {
namespace {

/// Each value is joined to its flag, so that one that starts with a dash stays a value.
struct Words {
  std::vector<std::string> list;

  void add(std::string_view flag, std::string_view value) {
    if (!value.empty()) list.push_back(fmt::format("{}={}", flag, value));
  }
  void add_if(bool is_on, std::string_view flag) {
    if (is_on) list.emplace_back(flag);
  }
};

Built open_program(const std::filesystem::path& path, const std::string& name) {
  constexpr std::string_view hint = "run `hardtack build MODEL -t solana`, and deploy dist/solana";
  if (!is_built(path)) {
    throw UserError("{} is not a built model", path.string()).with_hint("{}", hint);
  }
  Built built = open_built(path, name, "solana");
  if (built.target == "solana") return built;
  throw UserError("{} is built for {}, which cannot go there", path.string(), built.target)
      .with_hint("{}", hint);
}

}  // namespace

void deploy_to_solana(const std::filesystem::path& path, const std::string& destination,
                      const DeployOptions& options) {
  const Built built = open_program(path, options.name);
  const SolanaDeployOptions& solana = options.solana;
  if (int{solana.is_final} + int{solana.close} + int{solana.tidy} > 1) {
    throw UserError("only one of --final, --close and --tidy can be given");
  }
  Words words;
  words.add("--idl", (built.folder / (built.model.name + ".idl.json")).string());
  words.add("--destination", destination);
  words.add("--keypair", solana.keypair);
  words.add("--program-id", solana.program_id);
  words.add("--upgrade-authority", solana.upgrade_authority);
  words.add("--priority-fee", solana.priority_fee);
  words.add_if(solana.is_final, "--final");
  words.add_if(solana.close, "--close");
  words.add_if(solana.tidy, "--tidy");
  words.add_if(options.dry_run, "--dry-run");
  words.add_if(solana.yes, "--yes");
  words.add_if(options.json, "--json");
  solana::become_host("deploy", words.list);
}

void serve_localnet(const LocalnetOptions& options) {
  if (options.port > UINT16_MAX) {
    throw UserError("--port takes a number up to {}, not {}", UINT16_MAX, options.port);
  }
  Words words;
  words.add("--port", std::to_string(options.port));
  words.add("--slot-ms", std::to_string(options.slot_milliseconds));
  words.add("--seed", std::to_string(options.seed));
  words.add("--genesis-hash", options.genesis_hash);
  words.add_if(options.json, "--json");
  for (const auto& [flag, given] : options.fault_rates) {
    const double rate = given.value_or(0);
    if (rate > 1) throw UserError("{} takes a share from 0 to 1, not {}", flag, rate);
    words.add(flag, fmt::to_string(rate));
  }
  solana::become_host("localnet", words.list);
}

}  // namespace hardtack
