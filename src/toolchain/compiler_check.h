#pragma once

#include <string_view>

#include "target/target.h"

namespace hardtack {

/// Throws UserError if what the user's compiler makes would not run on the target. `macros` is
/// what it prints for `-dM -E`.
void check_compiler_suits(const Target& target, std::string_view compiler, std::string_view macros);

}  // namespace hardtack
