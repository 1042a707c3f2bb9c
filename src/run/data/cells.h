// What the text in a table's cell stands for.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "run/data/numbers.h"

namespace hardtack {

/// Like parse_number(), but a comma is a decimal comma, and the minus sign may be Unicode's.
std::optional<Number> parse_cell(std::string cell);

/// Whether it could be 1234 as well as 1.234, with this mark. "0,234" and "1,23" could not.
bool could_group_thousands(std::string_view cell, char mark);

/// Whether it holds words or a date, rather than a number, a damaged one such as "5kg", or the mark
/// of a missing one.
bool is_label(const std::string& cell);

/// Whether a row names something and holds no number, above data that has so many columns.
bool are_names(std::span<const std::string> cells, std::size_t columns);

}  // namespace hardtack
