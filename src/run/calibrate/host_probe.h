// The evaluator is too slow to calibrate a real model, so changed copies of it are compiled.
#pragma once

#include <memory>
#include <string>

#include "driver/calibration.h"
#include "run/calibrate/samples.h"
#include "run/runner.h"

namespace hardtack {

/// A model with another graph, built for this machine.
class HostProbe {
 public:
  /// `graph` has the inputs and outputs of the model, and may have more after them. `key` stands
  /// for it in the cache.
  HostProbe(const ModelSource& source, Graph graph, const std::string& key, const std::string& cc);

  /// `more` is the value of a further input. Errors name the sample.
  NamedTensors run(const Sample& sample, const Tensor* more = nullptr) const;

 private:
  Built built_;
  std::unique_ptr<Runner> runner_;
};

/// The model with `graph` for its own, and with made-up names for the further ports of that.
Model with_graph(Model model, Graph graph);

}  // namespace hardtack
