#pragma once

#include <string_view>

#include "import/import.h"

namespace hardtack {

/// Reads a table of numbers, as spreadsheets and NumPy save them, and lays it out for the input.
/// Throws UserError, naming the line, where the meaning is in doubt.
Tensor decode_csv(std::string_view bytes, const DeclaredInput& input);

}  // namespace hardtack
