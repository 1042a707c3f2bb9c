// What --from and --to mean in any format.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "import/import.h"
#include "support/error.h"

namespace hardtack {

/// For a flag that names none of the model's `tensors`. The hint offers similar names.
UserError unknown_tensor(std::string_view flag, std::string_view name,
                         const std::set<std::string_view>& tensors);

/// Throws UserError unless every --from is among the tensors that the outputs depend on.
void check_cuts_are_used(std::span<const std::string> from, const std::set<std::string_view>& used);

/// The input that --from makes of a tensor. Its type is what the part of the model before it
/// gives, which `import` builds under other options, or else what the file has `recorded`.
DeclaredInput cut_input(const std::string& name, const std::optional<DeclaredInput>& recorded,
                        const ImportOptions& options,
                        const std::function<Model(const ImportOptions&)>& import);

}  // namespace hardtack
