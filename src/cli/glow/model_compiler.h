#pragma once

#include <span>

namespace hardtack::cli {

/// Stands in for Glow's command of that name. `words` are its arguments. Gives the exit status.
int run_model_compiler(std::span<const char* const> words);

}  // namespace hardtack::cli
