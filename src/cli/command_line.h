#pragma once

#include <span>

#include "cli/verb.h"

namespace hardtack::cli {

/// Fills the flags of the verb that the arguments name, and gives that verb. Gives null after
/// printing the help or the version, and throws UserError for bad usage.
const Verb* parse_command_line(std::span<const Verb> verbs, int argc, const char* const* argv);

}  // namespace hardtack::cli
