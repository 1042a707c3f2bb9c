#pragma once

#include <vector>

#include "import/import.h"

namespace hardtack {

/// Notes what --state and --fix make of an input, or that it lies outside --from and --to.
void assign_role(DeclaredInput& input, bool is_cut_off, const ImportOptions& options);

/// Those that the imported model still has.
std::vector<DeclaredInput> remaining(std::vector<DeclaredInput> inputs);

}  // namespace hardtack
