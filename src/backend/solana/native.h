#pragma once

#include "backend/interface.h"
#include "backend/planned_model.h"
#include "backend/solana/compile.h"

namespace hardtack::solana {

/// The C that runs on chain, behind the interface that all targets share, so that any processor can
/// check a result bit for bit. The model must outlive it.
class NativeModel : public PlannedModel {
 public:
  NativeModel(const Model& model, const Options& options, const StageObserver& observe = {})
      : model_(model), compilation_(model, options, observe) {}

  const Compilation& compilation() const { return compilation_; }

  Report report() const override { return compilation_.report(); }
  Footprint footprint() const override;
  Dataflow dataflow() const override { return compilation_.dataflow(); }
  void write_weights(const std::function<void(std::span<const std::byte>)>& write) const override;
  std::string header(const std::string& name) const override;
  std::string source(const std::string& name, const std::string& weights_sha256) const override;

 private:
  Interface interface(const std::string& name) const;

  const Model& model_;
  Compilation compilation_;
};

}  // namespace hardtack::solana
