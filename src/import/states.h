#pragma once

#include <vector>

#include "import/import.h"

namespace hardtack {

/// What --state asks of an imported model, with the shape of each state after a reset. Throws
/// UserError if a port is missing, or if an output can never fit its input.
std::vector<Feedback> find_states(const Model& model, const ImportOptions& options);

}  // namespace hardtack
