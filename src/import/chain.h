// --chain: models of any format, joined end to end. Each function stands behind its like in
// import.h or nodes.h, for options whose `chain` is not empty.
//
// Options about inputs are for the first piece. --to names tensors of the last piece, or those of
// any as "3:name", counting from 0.
#pragma once

#include <filesystem>
#include <vector>

#include "import/import.h"
#include "import/nodes.h"

namespace hardtack {

Model import_chain(const std::filesystem::path& first, const ImportOptions& options);

std::vector<DeclaredInput> chain_inputs(const std::filesystem::path& first,
                                        const ImportOptions& options);

std::vector<std::filesystem::path> chain_files(const std::filesystem::path& first,
                                               const ImportOptions& options);

std::vector<NodeResult> chain_results(const std::filesystem::path& first,
                                      const ImportOptions& options);

}  // namespace hardtack
