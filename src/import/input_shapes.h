#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "import/import.h"

namespace hardtack {

/// The last entry wins, as it does on a command line.
template <typename T>
const T* find_option(const std::vector<std::pair<std::string, T>>& entries,
                     const std::string& name) {
  const auto found = std::find_if(entries.rbegin(), entries.rend(),
                                  [&](const auto& entry) { return entry.first == name; });
  return found == entries.rend() ? nullptr : &found->second;
}

/// "x [batch, 3, ?, ?]"
std::string describe(const DeclaredInput& input);
/// "the model's inputs are ...", for a hint.
std::string list_inputs(const std::vector<DeclaredInput>& inputs);

/// Throws UserError if --shape or --dim names what none of the inputs has.
void check_names(const std::vector<DeclaredInput>& inputs, const ImportOptions& options);

/// The shape of each input: what the file declares, narrowed by --shape and --dim. Each axis that
/// stays dynamic is a symbol of its own. Throws UserError if the options do not fit the model.
/// Only the tensors of a sequence or an optional may be left without a rank.
std::vector<std::optional<Shape>> input_shapes(const std::vector<DeclaredInput>& inputs,
                                               const ImportOptions& options);

}  // namespace hardtack
