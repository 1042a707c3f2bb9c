// The CUDA back end: a model in, CUDA C++ and a blob of weights out.
#pragma once

#include <memory>

#include "backend/planned_model.h"
#include "ir/model.h"
#include "target/target.h"

namespace hardtack::cuda {

/// Weights are computed and packed only when they are written. The model must outlive it. Its
/// source is NAME.cu, and its blob NAME.cu.weights.
class Compilation : public PlannedModel {
 public:
  Compilation(const Model& model, const Target& target, const StageObserver& observe = {});
  ~Compilation() override;

  Report report() const override;
  Footprint footprint() const override;
  Dataflow dataflow() const override;
  void write_weights(const std::function<void(std::span<const std::byte>)>& write) const override;
  std::string header(const std::string& name) const override;
  std::string source(const std::string& name, const std::string& weights_sha256) const override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hardtack::cuda
