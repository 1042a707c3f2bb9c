// What a model takes, learnt without compiling it.
#pragma once

#include <vector>

#include "driver/model_source.h"
#include "package/manifest.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// As the file declares them, with the sizes that --shape and --dim fix.
std::vector<DeclaredInput> inputs_of(const ModelSource& source);

std::vector<DeclaredInput> inputs_of(const ManifestModel& model);

/// Fixes each input of unknown rank at the shape of its data, as --shape would.
ModelSource with_ranks_from(const NamedTensors& data, ModelSource source);

}  // namespace hardtack
