#pragma once

#include <vector>

#include "import/import.h"

namespace hardtack {

/// The shape of each input: what the file declares, narrowed by --shape and --dim. Each axis that
/// stays dynamic is a symbol of its own. Throws UserError if the options do not fit the model.
std::vector<Shape> input_shapes(const std::vector<DeclaredInput>& inputs,
                                const ImportOptions& options);

}  // namespace hardtack
