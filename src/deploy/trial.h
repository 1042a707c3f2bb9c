// Runs each model on the host before it is deployed there, and compares what it gives.
#pragma once

#include <string>
#include <vector>

#include "deploy/deploy.h"
#include "deploy/host.h"
#include "deploy/payload.h"
#include "deploy/steps.h"
#include "run/data/named_tensor.h"
#include "target/target.h"

namespace hardtack {

/// Where the host has the payload's files, each as one word of its shell.
struct RemoteFiles {
  std::string program;
  std::string weights;
};

class Trial {
 public:
  /// Reads the user's data, and throws UserError if that does not suit. It is for the model called
  /// `name`, which may be empty if there is only one.
  Trial(Payload payload, Target target, const TrialOptions& options, const std::string& name);

  bool has_given_data() const { return !given_model_.empty(); }

  /// Adds a step for each model. Throws EnvironmentError if the host's outputs differ.
  void run(const Host& host, const RemoteFiles& files, Steps& steps) const;

 private:
  struct Case {
    std::string title;
    NamedTensors inputs;
    NamedTensors expected;  ///< Empty if it is for this machine to say.
  };
  class Subject;

  void read_cases(const ManifestModel& model, const TrialOptions& options);

  Payload payload_;
  Target target_;
  TrialOptions options_;
  std::string given_model_;
  std::vector<Case> given_;
};

}  // namespace hardtack
