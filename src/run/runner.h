#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "driver/built.h"
#include "run/data/named_tensor.h"

namespace hardtack {

struct RunOptions {
  int threads = 1;
  std::uint64_t seed = 0;  ///< Of random operators.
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
};

/// Runs a built model in the place where its target can run. Inputs and outputs are in the model's
/// order, but state may be anywhere or left out. Data that the model refuses throws UserError.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual NamedTensors run(const NamedTensors& inputs, const RunOptions& options) = 0;
  virtual Timing time(const NamedTensors& inputs, const RunOptions& options,
                      const TimingOptions& timing) = 0;
};

/// Whether make_runner() has a way to run what is built for this target.
bool can_run(std::string_view target);

std::unique_ptr<Runner> make_runner(const Built& built);

}  // namespace hardtack
