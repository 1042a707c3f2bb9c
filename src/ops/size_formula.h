#pragma once

#include <optional>

#include "ir/graph.h"

namespace hardtack {

/// Exporters write `int(height * 0.7)` in floats. If an integer scalar is computed so from one
/// bounded size, this tries every value of that size, and gives a formula (size * p + c) / q that
/// agrees with all of them, roundings included.
std::optional<Dim> size_formula(Value scalar);

}  // namespace hardtack
