#pragma once

#include <memory>

#include "backend/planned_model.h"
#include "driver/model_source.h"

namespace hardtack {

/// The model as the target's back end gets it.
Model load_model(const ModelSource& source, const Target& target);

/// A model that is imported, optimised and planned for a target, but not yet written as C.
class CompiledModel {
 public:
  CompiledModel(const ModelSource& source, const Target& target, const StageObserver& observe = {});

  /// As load_model() gave it.
  const Model& model() const { return model_; }
  const PlannedModel& planned() const { return *planned_; }

 private:
  Model model_;
  std::unique_ptr<PlannedModel> planned_;
};

}  // namespace hardtack
