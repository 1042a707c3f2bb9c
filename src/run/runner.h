#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/built.h"
#include "run/data/named_tensor.h"
#include "support/error.h"

namespace hardtack {

inline constexpr const char* this_machine = "this machine";

/// Where something ran, for reports.
struct Location {
  std::string name;       ///< "this machine", "qemu-arm -cpu arm1176", "ssh://pi"
  bool emulated = false;  ///< If so, its times say nothing of the real processor.
};

/// The code used an instruction that the processor lacks.
class IllegalInstruction : public EnvironmentError {
 public:
  explicit IllegalInstruction(EnvironmentError error) : EnvironmentError(std::move(error)) {}
};

/// For a Solana cluster. What is empty is as for `deploy`.
struct ClusterOptions {
  std::string keypair;
  std::string program_id;
  std::string priority_fee;
  bool yes = false;  ///< Spend on mainnet without asking.

  bool operator==(const ClusterOptions&) const = default;
};

struct RunOptions {
  int threads = 1;
  std::uint64_t seed = 0;  ///< Of random operators.
  ClusterOptions cluster;
};

/// What a run on Solana was charged.
struct ChainCost {
  struct Receipt {
    std::string signature;  ///< Empty unless a cluster has the transaction.
    std::int64_t compute_units = 0;
  };

  std::int64_t transactions = 0;
  std::int64_t compute_units = 0;
  std::vector<Receipt> receipts;
};

struct TimingOptions {
  double seconds = 1;  ///< For how long to keep running the model.
  bool layers = false;
};

/// Times of one run, in seconds.
struct Timing {
  std::int64_t runs = 0;
  double median = 0;
  double fastest = 0;
  std::vector<double> steps;  ///< If layers were asked for.
  /// The machine's limits, which are measured along with the steps. They are 0 if unknown.
  double peak = 0;       ///< Operations a second.
  double bandwidth = 0;  ///< Bytes a second, read from main memory.
};

/// Runs a built model in the place where its target can run. Inputs and outputs are in the model's
/// order, but state may be anywhere or left out. Data that the model refuses throws UserError.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual NamedTensors run(const NamedTensors& inputs, const RunOptions& options) = 0;
  virtual Timing time(const NamedTensors& inputs, const RunOptions& options,
                      const TimingOptions& timing) = 0;

  /// Of the last run, if that was on Solana.
  virtual std::optional<ChainCost> chain_cost() const { return std::nullopt; }
};

}  // namespace hardtack
