// The CUDA back end: a model in, CUDA C++ and a blob of weights out.
#pragma once

#include <memory>

#include "backend/planned_model.h"
#include "ir/model.h"
#include "target/target.h"

namespace hardtack::cuda {

/// This is quick: weights are computed and packed only when they are written. The model must
/// outlive the result. Its source is NAME.cu, and its blob NAME.cu.weights.
std::unique_ptr<PlannedModel> compile(const Model& model, const Target& target,
                                      const StageObserver& observe = {});

}  // namespace hardtack::cuda
