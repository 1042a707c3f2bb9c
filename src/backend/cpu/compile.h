// The CPU back end: a model in, C and a blob of weights out.
#pragma once

#include <memory>

#include "backend/planned_model.h"
#include "ir/model.h"
#include "target/target.h"

namespace hardtack::cpu {

/// This is quick: weights are computed and packed only when they are written. The model must
/// outlive the result.
std::unique_ptr<PlannedModel> compile(const Model& model, const Target& target,
                                      const StageObserver& observe = {});

}  // namespace hardtack::cpu
