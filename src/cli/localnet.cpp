#include "cli/common_flags.h"
#include "deploy/solana.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack localnet                      then deploy to solana://localhost:8899
  hardtack localnet --port 0             on any free port; it prints its URL
  hardtack localnet --drop 0.2 --expire 0.1 --throttle 0.1 --seed 7)";

}  // namespace

Verb localnet_verb() {
  const auto options = std::make_shared<LocalnetOptions>();
  const Flags flags = {
      {"--port", "N", "The port on 127.0.0.1 (default: 8899)", &options->port},
      {"--slot-ms", "N", "Milliseconds in a slot (default: 100)", &options->slot_milliseconds},
      {"--genesis-hash", "HASH", "Pose as the cluster that has this one", &options->genesis_hash},
  };
  const auto fault = [&](const char* name, std::string_view help) {
    return Flag{name, "SHARE", help, &options->fault_rates[name]};
  };
  const Flags faults = {
      fault("--drop", "Accept this share of transactions, from 0 to 1, and lose them"),
      fault("--delay", "Hold this share of transactions for up to 20 slots"),
      fault("--expire", "Expire this share of blockhashes as they are handed out"),
      fault("--throttle", "Answer this share of requests with 429"),
      fault("--hang-up", "Carry out this share of requests, and hang up without a reply"),
      {"--seed", "N", "Seed of the faults (default: 0)", &options->seed},
  };
  return {.name = "localnet",
          .summary = "Run a Solana cluster on this machine, to deploy to and test against",
          .examples = examples,
          .flags = {flags, faults, {json_flag(options->json)}},
          .run = [options]() -> int { serve_localnet(*options); }};
}

}  // namespace hardtack::cli
