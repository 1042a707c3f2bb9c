#pragma once

#include <string>

#include "import/import.h"

namespace hardtack {

/// The value of --fix: numbers between commas, nested arrays as in JSON, or a file as for an INPUT.
/// Throws UserError if it does not fit the input.
FixedInput read_fixed_value(const std::string& text, DeclaredInput input);

}  // namespace hardtack
