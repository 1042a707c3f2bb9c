#pragma once

#include <optional>
#include <vector>

#include "driver/compiled_model.h"
#include "support/error.h"

namespace hardtack {

/// What planning says of a model on one target.
struct Fit {
  Target target;
  Precision precision = Precision::f32;
  std::optional<Footprint> footprint;  ///< Absent if it cannot even be planned.
  std::optional<UserError> refusal;    ///< What a build would say.
};

/// Plans the model for every target of the table. `compiled` is the model for `chosen`, whose
/// options hold for all targets of the same back end; the others get their usual precision.
[[nodiscard]] std::vector<Fit> find_fits(const ModelSource& source, const Target& chosen,
                                         const CompiledModel& compiled);

}  // namespace hardtack
