#pragma once

#include <optional>
#include <vector>

#include "import/import.h"

namespace hardtack {

/// Throws UserError if --shape or --dim names what none of the inputs has.
void check_names(const std::vector<DeclaredInput>& inputs, const ImportOptions& options);

/// The shape of each input: what the file declares, narrowed by --shape and --dim. Each axis that
/// stays dynamic is a symbol of its own. Throws UserError if the options do not fit the model.
/// Only the tensors of a sequence or an optional may be left without a rank.
std::vector<std::optional<Shape>> input_shapes(const std::vector<DeclaredInput>& inputs,
                                               const ImportOptions& options);

}  // namespace hardtack
